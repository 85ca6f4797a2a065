# Run scripts/passwords.sh once, then `docker compose up --detach --wait`. See docs/deploy.md.
# `make cluster` runs the sitesift commands and health checks of this file without Docker.
name: sitesift

x-confined: &confined
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # It rotates.

x-broker: &broker
  SITESIFT_BROKER_URL: redis://:${REDIS_PASSWORD:?run scripts/passwords.sh}@redis:6379/0
  SITESIFT_LOG_FORMAT: json

x-environment: &environment
  <<: *broker
  SITESIFT_DATABASE_URL: postgresql://sitesift:${DATABASE_PASSWORD:?run scripts/passwords.sh}@postgres:5432/sitesift

x-login: &login
  SITESIFT_CONSOLE_PASSWORD: ${CONSOLE_PASSWORD:?run scripts/passwords.sh}

x-sitesift: &sitesift
  <<: *confined
  build: {context: ., target: cpu}
  environment: *environment
  env_file: [{path: settings.env, required: false}]
  stop_grace_period: 30s # A crawler finishes its open pages.
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-health: &health
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 1m

x-probe: &probe |
  import http.client, sys
  server = http.client.HTTPConnection(sys.argv[1], timeout=10)
  server.request("GET", sys.argv[2])
  sys.exit(server.getresponse().status != 200)

services:
  postgres:
    <<: *confined
    image: postgres:17.7-bookworm
    user: postgres
    command: [postgres, -c, max_connections=200, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run scripts/passwords.sh}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?run scripts/passwords.sh}
    volumes:
      - database:/var/lib/postgresql/data
      - ./docker/postgres-init.sql:/docker-entrypoint-initdb.d/sitesift.sql:ro,z
    shm_size: 1gb
    ports: ["127.0.0.1:${POSTGRES_PORT:-15432}:5432"]
    stop_grace_period: 2m
    healthcheck:
      <<: *health
      # Over TCP, on which the server that runs the first set-up does not listen.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 5s

  redis:
    <<: *confined
    image: redis:7.4.7-bookworm
    user: redis
    # The settings go in on standard input, so that the password is on no command line.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        requirepass $$REDISCLI_AUTH
        save ""
        END
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run scripts/passwords.sh}
    tmpfs: [/data] # The database holds every job, so Redis keeps nothing.
    ports: ["127.0.0.1:${REDIS_PORT:-16379}:6379"]
    healthcheck:
      <<: *health
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  migrate:
    <<: *sitesift
    command: [sitesift, db, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  crawler:
    <<: *sitesift
    command: [sitesift, worker, --role, crawl]
    shm_size: 1gb
    # Docker's own filter forbids the user namespaces that Chromium's sandbox is made of.
    security_opt: ["no-new-privileges:true", "seccomp=./docker/crawler-seccomp.json"]
    healthcheck:
      <<: *health
      test: [CMD, sitesift, worker, --check, --role, crawl]

  worker: &worker
    <<: *sitesift
    command: [sitesift, worker, --role, analyse, --role, learn]
    volumes: ["weights:/home/sitesift/.cache"]
    shm_size: 1gb
    healthcheck:
      <<: *health
      test: [CMD, sitesift, worker, --check, --role, analyse, --role, learn]
      start_period: 15m # The first start downloads the weights.

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: {context: ., target: gpu}
    environment:
      <<: *environment
      SITESIFT_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  console:
    <<: *sitesift
    command: [sitesift, serve, --host, 0.0.0.0, --port, "8000", --allow-host, console]
    environment:
      <<: [*environment, *login]
    ports: ["127.0.0.1:${CONSOLE_PORT:-8000}:8000"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, *probe, "127.0.0.1:8000", /healthz]

  flower:
    <<: *sitesift
    command: [sitesift, flower, --host, 0.0.0.0, --port, "5555"]
    environment:
      <<: [*broker, *login]
    ports: ["127.0.0.1:${FLOWER_PORT:-5555}:5555"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, *probe, "127.0.0.1:5555", /healthcheck]

volumes:
  database:
  weights:
