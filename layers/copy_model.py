"""Copies the default embedding model into a folder that SITEFACTS_MODELS can name."""

import shutil
import sys
from pathlib import Path

from sitefacts.search.model_files import model_files
from sitefacts.settings.embedding import EmbeddingSettings

settings = EmbeddingSettings()
folder = Path(sys.argv[1], settings.model)
folder.mkdir(parents=True)
for file in model_files(settings):
    shutil.copyfile(file, folder / file.name)
