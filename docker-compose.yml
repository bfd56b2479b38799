# Pigeonhole on PostgreSQL and Redis. docs/server.md says how to start it.
x-build-arguments: &build-arguments
  IMAGE_LANGUAGES: ${PIGEONHOLE_IMAGE_LANGUAGES:-}
  TORCH_INDEX: ${PIGEONHOLE_TORCH_INDEX:-}
  USER_ID: ${PIGEONHOLE_UID:-1000}

x-pigeonhole: &pigeonhole
  build:
    context: .
    args: *build-arguments
  restart: unless-stopped
  init: true
  # The settings of docs/administration.md go in here too.
  env_file: .env
  environment:
    DATABASE_URL: postgres://pigeonhole:${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}@postgres/pigeonhole
    REDIS_URL: redis://redis
  volumes:
    - data:/data
    - weights:/weights
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  healthcheck:
    test: pigeonhole doctor --worker
    interval: 60s
    timeout: 30s
    # The first start downloads the weights.
    start_period: 30m

services:
  web:
    <<: *pigeonhole
    command: start --host 0.0.0.0 --no-workers
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
      - weights:/weights
      - ${PIGEONHOLE_IMPORT_DIRECTORY:-~/pigeonhole-files/import}:/import:ro
      - ${PIGEONHOLE_BACKUP_DIRECTORY:-~/pigeonhole-files/backups}:/backups
    healthcheck:
      test: python -c "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health/')"
      interval: 15s
      start_period: 10m
  pages:
    <<: *pigeonhole
    command: worker pages
  training:
    <<: *pigeonhole
    command: worker training networks
  watch:
    <<: *pigeonhole
    profiles: [watch]
    command: [watch, /watch, --collection, "${PIGEONHOLE_WATCH_COLLECTION:-Scans}"]
    volumes:
      - data:/data
      - weights:/weights
      - ${PIGEONHOLE_WATCH_DIRECTORY:-~/pigeonhole-files/watch}:/watch:ro
    healthcheck:
      disable: true
  # While it runs, the other workers leave inference and the networks to it.
  gpu:
    <<: *pigeonhole
    profiles: [gpu]
    build:
      context: .
      args:
        <<: *build-arguments
        TORCH_BUILD: default
    command: worker inference networks --first
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: pigeonhole
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username pigeonhole
      interval: 5s
      retries: 12
  redis:
    # It holds nothing that the database does not, so it needs no volume.
    image: redis:7
    restart: unless-stopped
    healthcheck:
      test: redis-cli ping
      interval: 5s

volumes:
  data:
  database:
  weights:
