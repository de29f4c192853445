# A server, two workers and PostgreSQL. docs/server.md says how to start it.
x-flakeward: &flakeward
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres:
      condition: service_healthy
  environment:
    FLAKEWARD_DB: postgres://flakeward@postgres/flakeward
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    FLAKEWARD_TOKEN: ${FLAKEWARD_TOKEN:?choose the token that clients will send}

services:
  server:
    <<: *flakeward
    command: [serve, --jobs, "0"]
    # flakeward speaks plain HTTP. Publish it through a proxy that adds TLS.
    ports: ["127.0.0.1:7878:7878"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:7878/healthz"]

  worker:
    <<: *flakeward
    command: [worker]
    scale: 2

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: flakeward
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: [history:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, flakeward]
      interval: 2s
      retries: 30

volumes:
  history:
