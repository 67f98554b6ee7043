FROM python:3.11-slim-trixie

# For backups. pg_dump must be as new as the server in docker-compose.yml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client-17 \
    && rm -r /var/lib/apt/lists/*

RUN useradd --create-home --uid 1000 lookalike && install -d -o lookalike /data /models

COPY requirements.lock /src/
RUN pip install --no-cache-dir --no-deps -r /src/requirements.lock
COPY . /src
RUN pip install --no-cache-dir --no-deps /src && rm -r /src

USER lookalike
WORKDIR /home/lookalike
ENV LOOKALIKE_DATA_DIR=/data LOOKALIKE_MODEL_CACHE=/models HF_HOME=/models/downloads PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["lookalike", "serve", "--host", "0.0.0.0", "--no-browser"]
