# yaml-language-server: $schema=../job.schema.json
#
# A bank's gateway behind a proxy. It removes each file once it is downloaded, and allows nothing but an upload.
dataSources:
  - name: bank
    type: sftp
    host: sftp.bank.example
    username: acme
    password: ${BANK_PASSWORD}
    proxy: {type: socks5, host: proxy.example.com}
    readOnce: true
  - name: warehouse
    type: postgres
    host: db.internal
    database: dw
    username: etl
    password: ${DW_PASSWORD}
    jumpHost: {host: gate.example.com, username: etl, password: "${GATE_PASSWORD}"}

jobs:
  - name: statements
    schedule: {type: daily, at: "07:00"}
    reader:
      dataSource: bank
      path: /out/statement_{TX_DATE:yyyyMMdd}.xlsx.pgp
      pgp: {privateKey: "${file:ours.asc}", passphrase: "${KEY_PASSWORD}", signedBy: "${file:bank.asc}"}
      skipHeader: true
    writer: {dataSource: warehouse, table: statements}

  - name: payments
    schedule: {type: daily, at: "16:00"}
    reader: {dataSource: warehouse, query: "select id, payee, amount from payments where dt = '{TX_DATE}' order by id"}
    writer:
      dataSource: bank
      path: /in/payments_{TX_DATE:yyyyMMdd}.csv.pgp
      pgp: {recipients: ["${file:bank.asc}"], privateKey: "${file:ours.asc}", passphrase: "${KEY_PASSWORD}"}
      footerLine: T,{count},{sum:amount}
      upload: direct
