from .check_page import write_check_page as write_check_page
from .model.page import write_model_page as write_model_page
from .monitoring_page import write_monitoring_page as write_monitoring_page
from .pages import is_page as is_page
from .profiling.adjustment import write_adjustment_page as write_adjustment_page
from .profiling.cards import (
    overall_section as overall_section,
    prior_section as prior_section,
    write_profile_page as write_profile_page,
    write_ward_page as write_ward_page,
)
from .profiling.outliers import write_outlier_page as write_outlier_page
from .regression.page import (
    regression_files as regression_files,
    write_regression_report as write_regression_report,
)
from .study.page import report_files as report_files, write_report as write_report
from .ward_list import write_ward_list as write_ward_list
