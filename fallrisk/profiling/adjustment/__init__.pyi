from .wording import summary as summary, validation_summary as validation_summary
