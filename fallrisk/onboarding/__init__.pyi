from .drafting.site_file import init as init
from .suggesting.review import (
    check_review_path as check_review_path,
    review_table as review_table,
    unmapped_codes as unmapped_codes,
    write_review as write_review,
)
from .suggesting.suggester import Suggester as Suggester
