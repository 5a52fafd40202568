# Set POSTGRES_PASSWORD and FSCORE_API_KEY in .env first. See docs/operations.md.
name: fscore

x-fscore: &fscore
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file:
    - path: fscore.env # further FSCORE_ settings
      required: false
  environment: &environment
    FSCORE_DATABASE_URL: postgresql://fscore@postgres/fscore
    FSCORE_BROKER_URL: redis://redis/0
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  api:
    <<: *fscore
    command: [fscore, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *environment
      FSCORE_API_KEY: ${FSCORE_API_KEY:?set FSCORE_API_KEY in .env}
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/readyz")
      interval: 10s
      start_period: 60s

  worker:
    <<: *fscore
    command: [fscore, worker, --concurrency, "${WORKER_CONCURRENCY:-2}"]
    volumes:
      - kernels:/home/fscore/.cache

  migrate:
    <<: *fscore
    command: [fscore, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    # Terse errors and no statements, because both may quote cell values.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: fscore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fscore]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  postgres:
  kernels:
