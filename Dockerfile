FROM python:3.11-slim

RUN useradd --create-home --uid 1000 lookalike && install -d -o lookalike /data /models

COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir --no-deps /src && rm -r /src

USER lookalike
WORKDIR /home/lookalike
ENV LOOKALIKE_DATA_DIR=/data LOOKALIKE_MODEL_CACHE=/models HF_HOME=/models/downloads PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["lookalike", "serve", "--host", "0.0.0.0", "--no-browser"]
