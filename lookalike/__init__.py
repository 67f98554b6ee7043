"""This package is Lookalike's engine. Importing it turns off its libraries' telemetry."""

import os

# Each library reads its variable once, when it is first imported. Child processes inherit them.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
