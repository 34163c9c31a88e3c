from .notices import (
    RecordNote as RecordNote,
    RowFault as RowFault,
    TableNote as TableNote,
    WindowNote as WindowNote,
)
from .site.loading import Site as Site, load_site as load_site
from .windows.building import Windows as Windows, build_windows as build_windows
