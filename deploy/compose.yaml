# Kaiwu with SearXNG, PostgreSQL and Redis on one host. Settings go in .env beside this file: see docs/running/operations.md.
name: kaiwu

x-kaiwu: &kaiwu
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  # Longer than a drain: 5 s of notice, and then up to 70 s for calls in flight.
  stop_grace_period: 90s
  env_file:
    - path: .env
      required: false
  environment:
    KAIWU_PUBLIC_URL: ${KAIWU_PUBLIC_URL:-http://localhost:8000}
    KAIWU_DATABASE_URL: postgresql://kaiwu:${POSTGRES_PASSWORD:?set it in deploy/.env, to letters and digits}@postgres/kaiwu
    KAIWU_REDIS_URL: redis://redis:6379/0
    KAIWU_SEARXNG_URLS: http://searxng:8080
  # One folder for both, so they have one secret key, one index and the same stored files.
  volumes:
    - data:/data
    - models:/models
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
    searxng:
      condition: service_started

services:
  web:
    <<: *kaiwu
    command: ["serve", "--host", "0.0.0.0", "--no-worker", "--workers", "${WEB_WORKERS:-2}"]
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *kaiwu
    command: ["worker"]
    healthcheck:
      disable: true

  # Its limiter is off, so it must never publish a port.
  searxng:
    image: docker.io/searxng/searxng:${SEARXNG_VERSION:-2026.8.22-9fea41204}
    restart: unless-stopped
    environment:
      SEARXNG_SECRET: ${SEARXNG_SECRET:?set it in deploy/.env, to any long random text}
      # The image's own 4 would mean four searches at a time.
      GRANIAN_BLOCKING_THREADS: "64"
      FORCE_OWNERSHIP: "false"
    volumes:
      - ./searxng/settings.yml:/etc/searxng/settings.yml:ro

  postgres:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    command: ["postgres", "-c", "max_connections=300"]
    shm_size: 256mb
    environment:
      POSTGRES_USER: kaiwu
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the server that runs the first set-up does not listen on.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "kaiwu"]
      interval: 3s
      retries: 40

  # It holds nothing that must last. When it is full it drops cached entries, and keeps the queue.
  redis:
    image: docker.io/library/redis:7.2-alpine
    restart: unless-stopped
    command: ["redis-server", "--save", "", "--maxmemory", "512mb", "--maxmemory-policy", "volatile-lru"]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 3s
      retries: 20

volumes:
  data:
  models:
  postgres:
