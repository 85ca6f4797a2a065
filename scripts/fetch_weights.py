"""Download the pretrained weights that are missing, for `make setup`."""

import sys

from ocr_test_copy import install_test_copy

from sitesift.errors import SitesiftError
from sitesift.models.weights import HUB_MODELS, download_weights
from sitesift.settings import load_settings


def main() -> None:
    ocr_dir = load_settings().ocr_dir
    try:
        download_weights(ocr_dir)
    except SitesiftError as error:
        # The test copy stands in for the OCR weights alone, and never goes in a folder of the user's.
        if ocr_dir or not all(model.cached() for model in HUB_MODELS):
            raise
        print(error, file=sys.stderr)
        install_test_copy()


if __name__ == "__main__":
    try:
        main()
    except SitesiftError as error:
        sys.exit(str(error))
