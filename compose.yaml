# Untried: these containers have never been started. Footfall, Trino and object storage on one host, to try the lake.
#
#   echo "S3_SECRET=$(openssl rand -hex 16)" > .env
#   docker compose up
services:
  footfall:
    build: .
    command: [serve, --lake, "s3://footfall/lake", --trino, "http://trino:8080"]
    environment:
      AWS_ENDPOINT_URL_S3: http://storage:8333
      AWS_REGION: us-east-1
      <<: &credentials
        AWS_ACCESS_KEY_ID: footfall
        AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?Set S3_SECRET to a password for the object storage}
    ports: ["127.0.0.1:4400:4400"]
    volumes: ["footfall:/data"]
    # The server finishes what it has in hand for up to 25 seconds.
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      bucket: { condition: service_completed_successfully }
      trino: { condition: service_healthy }

  trino:
    image: trinodb/trino:434
    environment: *credentials
    # It asks for no password, so only this host may reach it.
    ports: ["127.0.0.1:8080:8080"]
    configs:
      - { source: hive, target: /etc/trino/catalog/hive.properties }
    restart: unless-stopped

  storage:
    image: chrislusf/seaweedfs:3.97
    command: [server, -dir=/data, -s3, -master.volumeSizeLimitMB=1024, -volume.max=0]
    environment: *credentials
    volumes: ["storage:/data"]
    restart: unless-stopped

  bucket:
    image: chrislusf/seaweedfs:3.97
    entrypoint: [sh, -c, "echo 's3.bucket.create -name footfall' | weed shell -master storage:9333"]
    restart: on-failure
    depends_on: [storage]

configs:
  # The metastore need not last: Footfall makes its tables and views again.
  hive:
    content: |
      connector.name=hive
      hive.metastore=file
      hive.metastore.catalog.dir=file:///tmp/metastore
      hive.security=allow-all
      hive.s3.endpoint=http://storage:8333
      hive.s3.region=us-east-1
      hive.s3.path-style-access=true
      hive.s3.ssl.enabled=false

volumes:
  footfall:
  storage:
