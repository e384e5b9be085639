# yaml-language-server: $schema=../job.schema.json
#
# Keeps a partner's files in a bucket, byte for byte. Each is copied once.
dataSources:
  - {name: partner, type: sftp, host: sftp.example.com, username: acme, password: "${PARTNER_PASSWORD}"}
  - name: lake
    type: s3
    endpoint: https://minio.example.com:9000
    bucket: feeds
    accessKeyId: longshore
    secretAccessKey: ${LAKE_SECRET}

jobs:
  - name: archive
    schedule: {type: daily, at: "06:00"}
    reader: {dataSource: partner, path: /out, fileFormat: binary}
    writer: {dataSource: lake, path: /partner}
