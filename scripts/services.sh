#!/usr/bin/env bash
# Throw-away PostgreSQL and Redis servers on loopback, for tests and fault runs.
#   scripts/services.sh start|stop|restart-postgres|kill-redis FOLDER
# `start` prints the two URLs as shell assignments.
set -euo pipefail
action=$1 folder=$2
pg_bin=$(ls -d /usr/lib/postgresql/*/bin 2>/dev/null | sort -V | tail -n 1 || true)
pg_bin=${pg_bin:-$(dirname "$(command -v pg_ctl)")}

# PostgreSQL refuses to run as root.
as_owner() { if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi; }
pg() { as_owner "$pg_bin/pg_ctl" -D "$folder/pg" -l "$folder/pg/log" -w -s "$@" >&2; }
free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
start_redis() {
  redis-server --bind 127.0.0.1 --port "$(cat "$folder/redis.port")" --dir "$folder" --save "" \
    --daemonize yes --pidfile "$folder/redis.pid" >/dev/null
}

case $action in
  start)
    mkdir -p "$folder/pg"
    chmod 755 "$folder"
    [ "$(id -u)" != 0 ] || chown postgres "$folder/pg"
    as_owner "$pg_bin/initdb" -D "$folder/pg" -U trigpoint -A trust -E UTF8 --locale=C.UTF-8 >/dev/null
    port=$(free_port)
    printf "port = %s\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n" "$port" >>"$folder/pg/postgresql.conf"
    pg start
    free_port >"$folder/redis.port"
    start_redis
    echo "TEST_DATABASE_URL=postgres://trigpoint@127.0.0.1:$port/postgres"
    echo "TEST_CELERY_BROKER_URL=redis://127.0.0.1:$(cat "$folder/redis.port")/0"
    ;;
  restart-postgres) pg restart -m immediate ;;
  kill-redis) kill -9 "$(cat "$folder/redis.pid")"; sleep 2; start_redis ;;
  stop) pg stop -m immediate || true; kill "$(cat "$folder/redis.pid")" || true ;;
  *) echo "Unknown action: $action" >&2; exit 2 ;;
esac
