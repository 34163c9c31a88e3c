"""Each ward's falls, patient-days and expected falls, from a site's own records."""
