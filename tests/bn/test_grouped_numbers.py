import pandas as pd
import pytest

from fallrisk.bn.learning.structure import as_structure
from fallrisk.errors import InputError


@pytest.mark.parametrize("spelling", ["1,{}", "1,234,{}", "1 {}"])
def test_numbers_with_grouped_thousands_do_not_become_states(spelling):
    cases = pd.DataFrame({"x": [spelling.format(n) for n in range(200, 260)], "y": "yes"})
    with pytest.raises(InputError, match=r"row 0: .*Write it like 1234"):
        as_structure(pd.DataFrame({"parent": ["x"], "child": ["y"]}), cases, [], "y")
