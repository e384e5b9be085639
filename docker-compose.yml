# A trial on one machine: the daemon, PostgreSQL, an SFTP server and a mail catcher.
#
#   docker compose up --build --detach --wait
#   docker compose exec longshore longshore apply /etc/longshore/orders.yaml --project trial
#   docker compose exec longshore longshore trigger orders --date 2026-03-01 --wait
#
# The console is at http://localhost:8686 (admin, change-this-password), and mail at http://localhost:8025.
# The default secrets are public, so ports are opened on loopback only. Set your own in a file `.env`, in single quotes
# so that a `$` stays as it is: POSTGRES_PASSWORD='pa$$@word/1'
#
# To have two workers do the runs, through Temporal (its console is at http://localhost:8233):
#
#   COMPOSE_PROFILES=temporal docker compose up --build --detach --wait
#
# Use that variable, not --profile: it also gives the daemon Temporal's address.
name: longshore

services:
  longshore:
    build: .
    image: longshore
    restart: unless-stopped
    environment:
      TZ: ${TZ:-UTC}
      LONGSHORE_PUBLIC_URL: http://localhost:8686
      LONGSHORE_DATABASE_URL: &state postgres://longshore@postgres/longshore
      # Apart from the URL, where `@`, `/` and the like would need escaping.
      LONGSHORE_DATABASE_PASSWORD: &state-password ${POSTGRES_PASSWORD:-change-this-too}
      LONGSHORE_ADMIN_PASSWORD: ${LONGSHORE_ADMIN_PASSWORD:-change-this-password}
      LONGSHORE_ADMIN_TOKEN: &token ${LONGSHORE_ADMIN_TOKEN:-change-this-token}
      LONGSHORE_EMPTY_RUN_RETENTION: 72h
      LONGSHORE_AUDIT_RETENTION: 1098d
      # For HTTPS, mount a certificate and its key, set these two, and write https in the public URL.
      # LONGSHORE_TLS__CERTIFICATE: /etc/longshore/tls/fullchain.pem
      # LONGSHORE_TLS__KEY: /etc/longshore/tls/privkey.pem
      LONGSHORE_SMTP__HOST: mail
      LONGSHORE_SMTP__PORT: "1025"
      LONGSHORE_SMTP__TLS: none
      LONGSHORE_SMTP__FROM: longshore@example.com
      LONGSHORE_TEMPORAL__ADDRESS: ${COMPOSE_PROFILES:+temporal:7233}
      # For commands that are run in the container.
      LONGSHORE_TOKEN: *token
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-change-this-too}
      SFTP_PASSWORD: ${SFTP_PASSWORD:-and-this}
    ports:
      - 127.0.0.1:8686:8686
    volumes:
      # Holds the key that encrypts the stored secrets.
      - longshore:/var/lib/longshore
      - ./config/compose/orders.yaml:/etc/longshore/orders.yaml:ro
    depends_on:
      postgres:
        condition: service_healthy
      sftp:
        condition: service_started
      mail:
        condition: service_started
      temporal:
        condition: service_healthy
        required: false

  worker:
    profiles: [temporal]
    image: longshore
    pull_policy: never
    command: [worker]
    restart: unless-stopped
    deploy:
      replicas: 2
    # Longer than `temporal.drain_timeout`.
    stop_grace_period: 75s
    environment:
      TZ: ${TZ:-UTC}
      LONGSHORE_DATABASE_URL: *state
      LONGSHORE_DATABASE_PASSWORD: *state-password
      LONGSHORE_TEMPORAL__ADDRESS: temporal:7233
      LONGSHORE_SECRET_KEY_FILE: /daemon/secret.key
    volumes:
      - longshore:/daemon:ro
    healthcheck:
      disable: true
    depends_on:
      longshore:
        condition: service_healthy

  # The development server. It forgets its history when it stops, which only makes runs under way start again.
  temporal:
    profiles: [temporal]
    image: temporalio/temporal:1.7.0
    command: [server, start-dev, --ip, 0.0.0.0]
    restart: unless-stopped
    ports:
      - 127.0.0.1:8233:8233
    healthcheck:
      test: [CMD, temporal, workflow, count]
      interval: 2s
      retries: 60

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: longshore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-change-this-too}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./config/compose/warehouse.sql:/docker-entrypoint-initdb.d/warehouse.sql:ro
    healthcheck:
      # Over TCP, since the server that sets the database up listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, longshore]
      interval: 2s
      retries: 60

  sftp:
    image: atmoz/sftp:alpine
    restart: unless-stopped
    command: ["partner:${SFTP_PASSWORD:-and-this}:1001"]
    volumes:
      - ./config/compose/drop:/home/partner/drop:ro
      # Keeps the host key, which Longshore remembers.
      - sftp:/etc/ssh

  mail:
    image: axllent/mailpit:v1.27
    restart: unless-stopped
    ports:
      - 127.0.0.1:8025:8025

volumes:
  longshore:
  postgres:
  sftp:
