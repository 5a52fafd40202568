# Set POSTGRES_PASSWORD, SERVICE_PASSWORD and FSCORE_API_KEY in .env first. See docs/how-to/deploy.md.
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
    FSCORE_DATABASE_URL: postgresql://fscore_service@postgres/fscore
    FSCORE_BROKER_URL: redis://redis/0
    PGPASSWORD: &service-password ${SERVICE_PASSWORD:?set SERVICE_PASSWORD in .env to a new password}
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
      FSCORE_HELPER_MEMORY: ${HELPER_MEMORY:-12GiB}
    mem_limit: ${API_MEMORY:-14g}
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
    command:
      [fscore, worker, --concurrency, "${WORKER_CONCURRENCY:-2}", --health-file, /tmp/healthy]
    environment:
      <<: *environment
      FSCORE_MAX_RUN_SECONDS: ${RUN_SECONDS:-14400}
      FSCORE_MAX_RUN_MEMORY: ${RUN_MEMORY:-8GiB}
    mem_limit: ${WORKER_MEMORY:-18g}
    healthcheck:
      test: [CMD-SHELL, find /tmp/healthy -newermt '30 seconds ago' | grep -q .]
      interval: 10s
      start_period: 60s
    volumes:
      - kernels:/home/fscore/.cache

  migrate:
    <<: *fscore
    # Only this container has the password of the tables' owner.
    command: [fscore, migrate, --service-role, fscore_service]
    environment:
      FSCORE_DATABASE_URL: postgresql://fscore@postgres/fscore
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
      SERVICE_PASSWORD: *service-password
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
