"""A model in, and one offline HTML page that shows it out. Start at `page`."""
