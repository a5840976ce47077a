from cleanplate_denoise import TemporalDenoise

from cleanplate.plugins.testing import check_node


def test_it_keeps_the_contract():
    check_node(TemporalDenoise())
