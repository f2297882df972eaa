import subprocess
from pathlib import Path

import pytest

from support import ROOT


@pytest.mark.slow
def test_the_elementary_functions_keep_their_promises(tmp_path):
    source, program = Path(__file__).with_name("maths_check.cpp"), tmp_path / "check"
    flags = ["-std=c++17", "-O2", "-ffp-contract=off", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(
        ["c++", *flags, f"-I{ROOT}/src/mavevo_core/cpp", source, "-o", program], check=True
    )
    reversals, uneven, misrounded, tanh, atan2, sine, *exact = subprocess.check_output(
        program, text=True
    ).split()
    assert (reversals, uneven, misrounded) == ("0", "0", "0")
    assert float(tanh) < 1e-6
    assert float(atan2) < 3e-7
    assert float(sine) < 4e-7
    assert [float.fromhex(value) for value in exact] == [0, 1, 1, 0]
