# yaml-language-server: $schema=../job.schema.json
#
# An inbox with no markers, looked at every five minutes. Each file lands by itself and is then moved away.
dataSources:
  - {name: carrier, type: ftps, host: ftp.example.com, username: acme, password: "${CARRIER_PASSWORD}"}
  - {name: shop, type: mysql, host: db.example.com, database: shop, username: etl, password: "${SHOP_PASSWORD}"}

jobs:
  - name: parcels
    dataDateOffset: 0
    reader:
      dataSource: carrier
      path: /inbox/*.txt
      onNoFiles: succeed
      stableFor: 30s
      afterLoad: {action: move, to: "/done/{TX_DATE}"}
      onBadFile: {action: move, to: /bad}
      fileFormat: text
      fieldDelimiter: "|@|"
      column:
        - {name: tracking_number, index: 0}
        - {name: status, index: 1}
        - {name: scanned_at, index: 2, type: date, format: yyyyMMddHHmmss}
    writer: {dataSource: shop, table: parcels, writeMode: upsert, keys: [tracking_number], commit: file}
    schedule: {type: minutely, every: 5}
    # The runs succeed even while the carrier sends nothing, so silence needs an alert of its own.
    expect: {every: 4h}
    alerts:
      - {on: [finalFailure, noDelivery, recovered], repeatAfter: 2h, recipients: [admin], channels: [inApp]}
