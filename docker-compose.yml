# See docs/deployment.md. POSTGRES_PASSWORD has no default; set it in .env.
name: lookalike

x-lookalike: &lookalike
  build: .
  init: true
  restart: unless-stopped
  environment:
    LOOKALIKE_DATABASE_URL: postgresql://lookalike@postgres:5432/lookalike
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    LOOKALIKE_REDIS_URL: redis://redis:6379/0
    LOOKALIKE_VECTOR_INDEX: ${LOOKALIKE_VECTOR_INDEX:-}
    LOOKALIKE_WORKERS: ${LOOKALIKE_WORKERS:-2}
    LOOKALIKE_ADMIN_PASSWORD: ${LOOKALIKE_ADMIN_PASSWORD:-}
    LOOKALIKE_TRUSTED_HOSTS: ${LOOKALIKE_TRUSTED_HOSTS:-}
    LOOKALIKE_TRUSTED_PROXY: ${LOOKALIKE_TRUSTED_PROXY:-}
  volumes:
    - data:/data
    - models:/models
    - ${PICTURES:-./pictures}:/pictures:ro
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *lookalike
    command: [lookalike, serve, --host, 0.0.0.0, --port, "8000", --no-browser]
    ports:
      - ${WEB_ADDRESS:-127.0.0.1}:${WEB_PORT:-8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      start_period: 60s

  worker:
    <<: *lookalike
    command: [lookalike, worker]
    scale: 2
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, lookalike, worker, --ping]
      interval: 60s
      start_period: 60s

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    # Nothing in it is worth saving. Only cached vectors expire, so only they are evicted.
    command: [redis-server, --save, "", --maxmemory, 512mb, --maxmemory-policy, volatile-lru]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17-alpine}
    restart: unless-stopped
    # pgvector builds its graph in this memory, which is shared among processes.
    command: [postgres, -c, "maintenance_work_mem=${POSTGRES_BUILD_MEMORY:-64MB}"]
    shm_size: 8gb
    environment:
      POSTGRES_USER: lookalike
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, postgres, --port, "5432", --username, lookalike]
      interval: 5s

volumes:
  data:
  models:
  database:
