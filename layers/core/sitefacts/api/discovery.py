"""A discovery that ends in a manifest."""

import os
from pathlib import Path

from sitefacts.domain.discoveries import REVIEW
from sitefacts.domain.errors import BadInput
from sitefacts.manifests.formats import format_of
from sitefacts.manifests.writing import write_manifest
from sitefacts.pipeline.core.deployment import Deployment, Progress
from sitefacts.pipeline.discovery import survey
from sitefacts.pipeline.discovery.coverage import described
from sitefacts.settings.dataset import Settings
from sitefacts.settings.scope import Scope

__all__ = ["REVIEW", "described", "discover"]


def discover(
    deployment: Deployment, settings: Settings, scope: Scope, output: Path | None, progress: Progress
) -> survey.Survey:
    if output:  # checked before a crawl that may take hours
        format_of(output.name)
        if not (output.parent.is_dir() and os.access(output.parent, os.W_OK)):
            raise BadInput(f"{output} cannot be written: its folder is missing or read-only.")
    found = survey.discover(deployment, settings, scope, progress)
    # A site that is down costs nobody their manifest.
    if output and (found.report.discovered or not output.exists()):
        write_manifest(found.rows(), output)
    return found
