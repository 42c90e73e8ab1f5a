# The servers that a team may point Reins at. See postgres.md, stores.md and tiers.md.
services:
  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    environment:
      POSTGRES_USER: reins
      POSTGRES_DB: reins
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    command: postgres -c shared_buffers=1GB -c max_connections=300
    shm_size: 1gb
    ports:
      - 127.0.0.1:5432:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U reins
      interval: 2s

  # The rest start only when named. They listen on loopback and ask for no
  # password, so give them one before you publish their ports.
  mongodb:
    profiles: [mongodb]
    image: mongo:8
    restart: unless-stopped
    command: --replSet rs0 --bind_ip_all --wiredTigerCacheSizeGB 1
    ports:
      - 127.0.0.1:27017:27017
    volumes:
      - mongodb:/data/db
    healthcheck: # the first one makes the replica set
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - "try { rs.status() } catch (e) { rs.initiate({_id: 'rs0', members: [{_id: 0, host: '127.0.0.1:27017'}]}) }; quit(db.hello().isWritablePrimary ? 0 : 1)"
      interval: 5s
      start_period: 30s

  qdrant:
    profiles: [qdrant]
    image: qdrant/qdrant:v1.19.0
    restart: unless-stopped
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    ports:
      - 127.0.0.1:6333:6333
    volumes:
      - qdrant:/qdrant/storage

  chroma:
    profiles: [chroma]
    image: chromadb/chroma:1.5.5
    restart: unless-stopped
    environment:
      ANONYMIZED_TELEMETRY: "False"
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - chroma:/data

  libsql:
    profiles: [libsql]
    image: ghcr.io/tursodatabase/libsql-server:v0.24.33
    restart: unless-stopped
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - libsql:/var/lib/sqld

  minio: # its user is reins, and its bucket is cold
    profiles: [minio]
    image: quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z
    restart: unless-stopped
    entrypoint: [sh, -c, "mkdir -p /data/cold && exec minio server /data"]
    environment:
      MINIO_ROOT_USER: reins
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:-}
      MINIO_UPDATE: "off"
      MINIO_BROWSER: "off"
    ports:
      - 127.0.0.1:9000:9000
    volumes:
      - minio:/data

volumes:
  libsql:
  minio:
  postgres:
  mongodb:
  qdrant:
  chroma:
