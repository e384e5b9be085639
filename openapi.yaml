openapi: "3.1.0"
info:
  title: Longshore
  description: Each operation's `security` names the least role that may call it.
  version: "0.1.0"
paths:
  /api/v1/alert-options:
    get:
      tags:
      - Alerts
      summary: List the recipients and channels that an alert rule can name
      operationId: get_alert_options
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AlertOptions"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  /api/v1/apply:
    post:
      tags:
      - Jobs
      summary: Create or replace calendars, data sources and jobs, all or none
      description: >-
        Secrets that are left out are kept, as in a replace. The body may have up to 64
        MiB.
      operationId: apply
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ApplyRequest"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ApplyReply"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "409":
          $ref: "#/components/responses/Conflict"
        "412":
          $ref: "#/components/responses/Stale"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  /api/v1/attention:
    get:
      tags:
      - Runs
      summary: List the jobs that need attention
      description: |-
        Each job once, worst first and then by name. A failure stays until its files or its data date have landed, or it is
        dismissed.
      operationId: list_attention
      parameters:
      - name: concern
        in: query
        description: By default each job is listed under its worst.
        required: false
        schema:
          $ref: "#/components/schemas/Concern"
      - name: job
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AttentionList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  /api/v1/audit:
    get:
      tags:
      - Audit
      summary: List changes, commands, logins and downloads, newest first
      operationId: list_audit_entries
      parameters:
      - name: user
        in: query
        required: false
        schema:
          type: string
      - name: object
        in: query
        description: >-
          A path such as `jobs/orders`, or a bare name. A job's entries include those of
          its runs and its former names.
        required: false
        schema:
          type: string
      - name: from
        in: query
        description: The earliest time, or a date in UTC.
        required: false
        schema:
          type: string
      - name: to
        in: query
        description: The latest time, or the last date in UTC.
        required: false
        schema:
          type: string
      - name: format
        in: query
        description: "`csv` downloads all of them at once."
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AuditEntryList"
            text/csv:
              schema:
                type: string
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
  /api/v1/calendars:
    get:
      tags:
      - Calendars
      summary: List calendars, by name
      operationId: list_calendars
      parameters:
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/CalendarList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
    post:
      tags:
      - Calendars
      summary: Create a calendar
      operationId: create_calendar
      parameters:
      - name: Idempotency-Key
        in: header
        description: >-
          A request that repeats a key starts or creates nothing, and gets what the first
          one did.
        required: false
        schema:
          type: string
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Calendar"
        required: true
      responses:
        "201":
          description: Created
          headers:
            ETag:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Calendar"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "409":
          $ref: "#/components/responses/Conflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/calendars/{name}":
    get:
      tags:
      - Calendars
      summary: Read a calendar
      operationId: get_calendar
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          headers:
            ETag:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Calendar"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
    put:
      tags:
      - Calendars
      summary: Replace a calendar
      description: The next times and deadlines of the jobs that name it move at once.
      operationId: replace_calendar
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: >-
          The `ETag` of the copy that was read. If the object has changed since, the
          answer is 412.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Calendar"
        required: true
      responses:
        "200":
          description: OK
          headers:
            ETag:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Calendar"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "412":
          $ref: "#/components/responses/Stale"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
    delete:
      tags:
      - Calendars
      summary: Delete a calendar that no job names
      operationId: delete_calendar
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: >-
          The `ETag` of the copy that was read. If the object has changed since, the
          answer is 412.
        required: false
        schema:
          type: string
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/Conflict"
        "412":
          $ref: "#/components/responses/Stale"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  /api/v1/data-sources:
    get:
      tags:
      - Data sources
      summary: List data sources, by name
      operationId: list_data_sources
      parameters:
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DataSourceList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
    post:
      tags:
      - Data sources
      summary: Create a data source
      operationId: create_data_source
      parameters:
      - name: Idempotency-Key
        in: header
        description: >-
          A request that repeats a key starts or creates nothing, and gets what the first
          one did.
        required: false
        schema:
          type: string
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/DataSource"
        required: true
      responses:
        "201":
          description: Created
          headers:
            ETag:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SavedDataSource"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "409":
          $ref: "#/components/responses/Conflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
  "/api/v1/data-sources/{name}":
    get:
      tags:
      - Data sources
      summary: Read a data source
      operationId: get_data_source
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          headers:
            ETag:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SavedDataSource"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
    put:
      tags:
      - Data sources
      summary: Replace a data source
      description: |-
        A secret that is left out is kept, unless the address or account that it is sent to has changed. `null` clears it.
        A new `privateKey` doesn't keep the old one's `passphrase`.
        The `type` can't change while a job uses the data source.
      operationId: replace_data_source
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: dryRun
        in: query
        description: Save nothing, and answer with the keys that would change.
        required: false
        schema:
          type: boolean
      - name: If-Match
        in: header
        description: >-
          The `ETag` of the copy that was read. If the object has changed since, the
          answer is 412.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/DataSource"
        required: true
      responses:
        "200":
          description: OK
          headers:
            ETag:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DataSourceOrChanges"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/Conflict"
        "412":
          $ref: "#/components/responses/Stale"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
    delete:
      tags:
      - Data sources
      summary: Delete a data source that no job uses
      operationId: delete_data_source
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: >-
          The `ETag` of the copy that was read. If the object has changed since, the
          answer is 412.
        required: false
        schema:
          type: string
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/Conflict"
        "412":
          $ref: "#/components/responses/Stale"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
  "/api/v1/data-sources/{name}/files":
    get:
      tags:
      - Previews
      summary: List a folder of a data source
      operationId: list_files
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: path
        in: query
        description: The folder, from the data source's `rootPath`. By default `/`.
        required: false
        schema:
          type: string
      - name: workerGroup
        in: query
        description: "With Temporal: the workers that connect. By default those of the first job that uses the data source."
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/FolderEntryList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  "/api/v1/data-sources/{name}/tables":
    get:
      tags:
      - Previews
      summary: List the tables of a data source, with their columns
      operationId: list_tables
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: workerGroup
        in: query
        description: "With Temporal: the workers that connect. By default those of the first job that uses the data source."
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/TableList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  "/api/v1/data-sources/{name}/test":
    post:
      tags:
      - Previews
      summary: Test a data source's connection
      description: >-
        A failed test is also a 200. A passed one lifts the pause that follows a
        refused login.
      operationId: test_data_source
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: workerGroup
        in: query
        description: "With Temporal: the workers that connect. By default those of the first job that uses the data source."
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ConnectionTest"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  /api/v1/describe-table:
    post:
      tags:
      - Previews
      summary: Describe the table that a writer names
      description: The name is looked up as a run would look it up.
      operationId: describe_table
      parameters:
      - name: workerGroup
        in: query
        description: "With Temporal: the workers that connect. By default those of the first job that uses the data source."
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/TableRequest"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/TableDescription"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  /api/v1/files:
    get:
      tags:
      - Files
      summary: Search the files that were loaded, skipped, refused or marked
      description: Newest first. They outlive `retention`.
      operationId: search_files
      parameters:
      - name: job
        in: query
        required: false
        schema:
          type: string
      - name: name
        in: query
        description: >-
          Part of a path or, with `*` or `?`, a pattern for a name or a whole path.
          Letter case doesn't count.
        required: false
        schema:
          type: string
      - name: digest
        in: query
        description: The SHA-256 of the unpacked bytes, in hexadecimal.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DeliveredFileList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  /api/v1/guess:
    post:
      tags:
      - Previews
      summary: Propose a reader for a file
      operationId: guess
      parameters:
      - name: workerGroup
        in: query
        description: "With Temporal: the workers that connect. By default those of the first job that uses the data source."
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/GuessRequest"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Guess"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  /api/v1/jobs:
    get:
      tags:
      - Jobs
      summary: List jobs, by name
      operationId: list_jobs
      parameters:
      - name: tag
        in: query
        description: Only the jobs that have this tag.
        required: false
        schema:
          type: string
      - name: overdue
        in: query
        description: Only the jobs that have missed an expected delivery.
        required: false
        schema:
          type: boolean
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/JobList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
    post:
      tags:
      - Jobs
      summary: Create a job
      operationId: create_job
      parameters:
      - name: Idempotency-Key
        in: header
        description: >-
          A request that repeats a key starts or creates nothing, and gets what the first
          one did.
        required: false
        schema:
          type: string
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Job"
        required: true
      responses:
        "201":
          description: Created
          headers:
            ETag:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SavedJob"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "409":
          $ref: "#/components/responses/Conflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/jobs/{name}":
    get:
      tags:
      - Jobs
      summary: Read a job
      operationId: get_job
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          headers:
            ETag:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SavedJob"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
    put:
      tags:
      - Jobs
      summary: Replace a job
      description: >-
        A secret that is left out is kept, and `null` clears it. Runs that have started
        keep the job as it was.
      operationId: replace_job
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: dryRun
        in: query
        description: Save nothing, and answer with the keys that would change.
        required: false
        schema:
          type: boolean
      - name: If-Match
        in: header
        description: >-
          The `ETag` of the copy that was read. If the object has changed since, the
          answer is 412.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Job"
        required: true
      responses:
        "200":
          description: OK
          headers:
            ETag:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/JobOrChanges"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "412":
          $ref: "#/components/responses/Stale"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
    delete:
      tags:
      - Jobs
      summary: Delete a job
      description: |-
        Its runs that have not ended are cancelled, and its loaded files forgotten. Its past runs stay.
        A job that another follows can't be deleted.
      operationId: delete_job
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: >-
          The `ETag` of the copy that was read. If the object has changed since, the
          answer is 412.
        required: false
        schema:
          type: string
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/Conflict"
        "412":
          $ref: "#/components/responses/Stale"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/jobs/{name}/backfills":
    post:
      tags:
      - Runs
      summary: Run a job for a range of data dates
      description: The reply lists all the runs, oldest first.
      operationId: start_backfill
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: Idempotency-Key
        in: header
        description: >-
          A request that repeats a key starts nothing, and gets the runs that the first
          one started.
        required: false
        schema:
          type: string
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Backfill"
        required: true
      responses:
        "202":
          description: Accepted
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/BackfillRuns"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/Conflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/jobs/{name}/backfills/cancel":
    post:
      tags:
      - Runs
      summary: Cancel a job's backfill runs that have not started
      operationId: cancel_backfills
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RunList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/jobs/{name}/failures/dismiss":
    post:
      tags:
      - Runs
      summary: Dismiss a job's failures
      description: They no longer need attention. Their runs stay as they are.
      operationId: dismiss_job_failures
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/Dismissal"
              - type: "null"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Dismissed"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/jobs/{name}/files/forget":
    post:
      tags:
      - Files
      summary: Forget files, so that the next run loads them as new
      description: Their rows stay in the target.
      operationId: forget_files
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ForgetRequest"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AmendedFiles"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/jobs/{name}/files/mark":
    post:
      tags:
      - Files
      summary: Take files as loaded without loading them
      description: >-
        The job's runs skip them until their bytes change, and `afterLoad` leaves them
        in place.
      operationId: mark_files
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/MarkRequest"
              - type: "null"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AmendedFiles"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/jobs/{name}/history":
    get:
      tags:
      - Audit
      summary: List the changes to a job, newest first
      operationId: list_job_history
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/JobChangeList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  "/api/v1/jobs/{name}/pause":
    post:
      tags:
      - Jobs
      summary: Stop a job's schedule
      operationId: pause_job
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SavedJob"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/jobs/{name}/resume":
    post:
      tags:
      - Jobs
      summary: Restart a job's schedule, from now
      operationId: resume_job
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SavedJob"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/jobs/{name}/runs":
    post:
      tags:
      - Runs
      summary: Run a job now
      operationId: start_run
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: Idempotency-Key
        in: header
        description: >-
          A request that repeats a key starts nothing, and gets the runs that the first
          one started.
        required: false
        schema:
          type: string
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/ManualRun"
              - type: "null"
      responses:
        "202":
          description: Accepted
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Run"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/Conflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  /api/v1/login:
    post:
      tags:
      - Session
      summary: Log in to the console
      description: >-
        Sets the session cookie, for 7 days. Needs the header `X-Requested-With`, with
        any value.
      operationId: log_in
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Login"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/User"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "429":
          $ref: "#/components/responses/TooManyTries"
        "500":
          $ref: "#/components/responses/Failed"
  /api/v1/logout:
    post:
      tags:
      - Session
      summary: End the console session
      operationId: log_out
      responses:
        "204":
          description: No Content
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  /api/v1/mapping-template/read:
    post:
      tags:
      - Jobs
      summary: Read a mapping from CSV
      description: |-
        The columns headed `from` and `to` may stand anywhere, between commas, semicolons or tabs. A row that leaves
        either one empty maps nothing.
      operationId: read_mapping_template
      parameters:
      - name: encoding
        in: query
        description: The file's encoding, by default `utf-8`. A byte order mark overrides it.
        required: false
        schema:
          type: string
      requestBody:
        content:
          text/csv:
            schema:
              type: string
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/MappingTemplate"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  /api/v1/mapping-template/write:
    post:
      tags:
      - Jobs
      summary: Write a mapping as CSV
      description: >-
        Give an empty `to` for a column that has no place yet, and an empty `from` to
        list a target column that is free.
      operationId: write_mapping_template
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/MappingTemplate"
        required: true
      responses:
        "200":
          description: OK
          content:
            text/csv:
              schema:
                type: string
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  /api/v1/me:
    get:
      tags:
      - Session
      summary: Read the calling user
      operationId: get_me
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SavedUser"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  /api/v1/me/language:
    put:
      tags:
      - Session
      summary: Choose the language of the calling user's alerts
      operationId: choose_language
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/LanguageChoice"
        required: true
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  /api/v1/me/password:
    put:
      tags:
      - Session
      summary: Change the calling user's password
      description: Ends all of the user's sessions, and starts a new one.
      operationId: change_password
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/PasswordChange"
        required: true
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "429":
          $ref: "#/components/responses/TooManyTries"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  /api/v1/notifications:
    get:
      tags:
      - Alerts
      summary: List the caller's in-app alerts, newest first
      operationId: list_notifications
      parameters:
      - name: unread
        in: query
        description: Leave out those that have been read.
        required: false
        schema:
          type: boolean
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/NotificationList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  /api/v1/notifications/read:
    post:
      tags:
      - Alerts
      summary: Mark all of the caller's in-app alerts as read
      operationId: read_all_notifications
      responses:
        "204":
          description: No Content
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  /api/v1/notifications/unread-count:
    get:
      tags:
      - Alerts
      summary: Count the caller's unread in-app alerts
      operationId: count_unread_notifications
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/UnreadCount"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  "/api/v1/notifications/{id}/read":
    post:
      tags:
      - Alerts
      summary: Mark one of the caller's in-app alerts as read
      operationId: read_notification
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Notification"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  /api/v1/overview:
    get:
      tags:
      - Runs
      summary: Summarise what needs attention, and what was loaded each day
      operationId: get_overview
      parameters:
      - name: days
        in: query
        description: How many days to look back, counting today.
        required: false
        schema:
          type: integer
          format: int32
          default: 14
          maximum: 255
          minimum: 1
      - name: timezone
        in: query
        description: The zone of those days. By default the machine's.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Overview"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  /api/v1/preview:
    post:
      tags:
      - Previews
      summary: Show the first records of a feed, as a run would read them
      operationId: preview
      parameters:
      - name: workerGroup
        in: query
        description: "With Temporal: the workers that connect. By default those of the first job that uses the data source."
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/PreviewRequest"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Preview"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  /api/v1/runs:
    get:
      tags:
      - Runs
      summary: List runs, newest first
      operationId: list_runs
      parameters:
      - name: job
        in: query
        description: While a job has this name, the runs of earlier jobs that had it are left out.
        required: false
        schema:
          type: string
      - name: state
        in: query
        description: Empty means any.
        required: false
        schema:
          $ref: "#/components/schemas/RunState"
      - name: dataDateFrom
        in: query
        description: The earliest data date.
        required: false
        schema:
          type: string
          format: date
      - name: dataDateTo
        in: query
        description: The latest data date.
        required: false
        schema:
          type: string
          format: date
      - name: unresolved
        in: query
        description: Only the runs whose failure still needs attention.
        required: false
        schema:
          type: boolean
      - name: tag
        in: query
        description: Only the runs of jobs that have this tag.
        required: false
        schema:
          type: string
      - name: foldEmpty
        in: query
        description: Leave out the scheduled runs that found nothing to load.
        required: false
        schema:
          type: boolean
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RunList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  "/api/v1/runs/{id}":
    get:
      tags:
      - Runs
      summary: Read a run
      operationId: get_run
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Run"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  "/api/v1/runs/{id}/cancel":
    post:
      tags:
      - Runs
      summary: Cancel a run
      description: No commit begins after this. A run that is under way ends within 2 s.
      operationId: cancel_run
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Run"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/Conflict"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/runs/{id}/dirty-records":
    get:
      tags:
      - Runs
      summary: List a run's dirty records
      operationId: list_dirty_records
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      - name: format
        in: query
        description: "`csv` downloads all of them at once. A cell that a spreadsheet would run as a formula gets a leading `'`."
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DirtyRecordList"
            text/csv:
              schema:
                type: string
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/runs/{id}/dismiss":
    post:
      tags:
      - Runs
      summary: Dismiss a run's failure
      description: It needs attention again only if the run is retried and fails.
      operationId: dismiss_run_failure
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/runs/{id}/events":
    get:
      tags:
      - Runs
      summary: Follow a run
      description: |-
        Server-sent events. Each one's data is the run as JSON: once at the start, then whenever it changes. The stream
        closes after the run has ended.
      operationId: follow_run
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            text/event-stream: {}
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  "/api/v1/runs/{id}/files":
    get:
      tags:
      - Runs
      summary: List the files that a run read, skipped, wrote or removed
      operationId: list_run_files
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      - name: state
        in: query
        required: false
        schema:
          $ref: "#/components/schemas/FileState"
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RunFileList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  "/api/v1/runs/{id}/logs":
    get:
      tags:
      - Runs
      summary: List a run's log, oldest first
      operationId: list_run_logs
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/LogLineList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  "/api/v1/runs/{id}/replay":
    post:
      tags:
      - Runs
      summary: Load a succeeded run's dirty records, as stored or as corrected
      description: |-
        The replay is a run of the job as it is now, with the first run's dates and file names. It runs no `preSql` and
        overwrites nothing. A record that has been replayed is refused, and so are those of a run whose data has been replaced.
      operationId: replay_run
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      - name: Idempotency-Key
        in: header
        description: >-
          A request that repeats a key starts nothing, and gets the runs that the first
          one started.
        required: false
        schema:
          type: string
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/ReplayRequest"
              - type: "null"
      responses:
        "202":
          description: Accepted
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Run"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/Conflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  "/api/v1/runs/{id}/retry":
    post:
      tags:
      - Runs
      summary: Go on with a run that has ended
      description: It keeps its dates and receipts, and takes the job as it is now.
      operationId: retry_run
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      - name: Idempotency-Key
        in: header
        description: >-
          A request that repeats a key starts nothing, and gets the runs that the first
          one started.
        required: false
        schema:
          type: string
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: "#/components/schemas/RetryRequest"
              - type: "null"
      responses:
        "202":
          description: Accepted
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Run"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/Conflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  /api/v1/schedules/preview:
    post:
      tags:
      - Previews
      summary: List a schedule's next times
      operationId: preview_schedule
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SchedulePreviewRequest"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SchedulePreview"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  /api/v1/test-data-source:
    post:
      tags:
      - Previews
      summary: Test a data source without saving it
      description: >-
        If one of that name exists, secrets that are left out are taken from it, as a
        replace would.
      operationId: test_unsaved_data_source
      parameters:
      - name: workerGroup
        in: query
        description: "With Temporal: the workers that connect. By default those of the first job that uses the data source."
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/DataSource"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ConnectionTest"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
  /api/v1/tokens:
    get:
      tags:
      - Users
      summary: List tokens, oldest first
      operationId: list_tokens
      parameters:
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/TokenList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
    post:
      tags:
      - Users
      summary: Create a token
      description: >-
        A request that repeats an `Idempotency-Key` gets the same token with a new
        text, and the earlier text stops working.
      operationId: create_token
      parameters:
      - name: Idempotency-Key
        in: header
        description: >-
          A request that repeats a key starts or creates nothing, and gets what the first
          one did.
        required: false
        schema:
          type: string
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/TokenRequest"
        required: true
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/NewToken"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
  "/api/v1/tokens/{id}":
    delete:
      tags:
      - Users
      summary: Revoke a token
      operationId: delete_token
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
  /api/v1/users:
    get:
      tags:
      - Users
      summary: List users, by name
      operationId: list_users
      parameters:
      - name: limit
        in: query
        description: The most items in the reply. A page never has more than 1,000.
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          minimum: 1
      - name: cursor
        in: query
        description: The `nextCursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/UserList"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
    post:
      tags:
      - Users
      summary: Create a user
      operationId: create_user
      parameters:
      - name: Idempotency-Key
        in: header
        description: >-
          A request that repeats a key starts or creates nothing, and gets what the first
          one did.
        required: false
        schema:
          type: string
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/UserRequest"
        required: true
      responses:
        "201":
          description: Created
          headers:
            ETag:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SavedUser"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "409":
          $ref: "#/components/responses/Conflict"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
  "/api/v1/users/{name}":
    get:
      tags:
      - Users
      summary: Read a user
      operationId: get_user
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          headers:
            ETag:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SavedUser"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
    put:
      tags:
      - Users
      summary: Replace a user
      description: |-
        A `password` or `language` that is left out is kept, and `null` clears it. A change of password ends the user's
        sessions. The last admin who can log in can't be given another role, or lose their password.
      operationId: replace_user
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: >-
          The `ETag` of the copy that was read. If the object has changed since, the
          answer is 412.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/UserRequest"
        required: true
      responses:
        "200":
          description: OK
          headers:
            ETag:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SavedUser"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/Conflict"
        "412":
          $ref: "#/components/responses/Stale"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
    delete:
      tags:
      - Users
      summary: Delete a user, with their tokens, sessions and alerts
      description: >-
        Neither the last admin who can log in nor a user whom an alert rule names can
        be deleted.
      operationId: delete_user
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: >-
          The `ETag` of the copy that was read. If the object has changed since, the
          answer is 412.
        required: false
        schema:
          type: string
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "404":
          $ref: "#/components/responses/NotFound"
        "409":
          $ref: "#/components/responses/Conflict"
        "412":
          $ref: "#/components/responses/Stale"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - admin
      - session:
        - admin
  /api/v1/validate-job:
    post:
      tags:
      - Jobs
      summary: Check a job without saving it
      description: >-
        It is judged as a replace if a job of that name exists. An invalid one gets the
        422 that saving it would.
      operationId: validate_job
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Job"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/JobValidation"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "413":
          $ref: "#/components/responses/TooLarge"
        "422":
          $ref: "#/components/responses/Invalid"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - operator
      - session:
        - operator
  /healthz:
    get:
      tags:
      - Monitoring
      summary: Check that the process answers
      operationId: check_health
      responses:
        "200":
          description: OK
          content:
            text/plain:
              schema:
                type: string
  /metrics:
    get:
      tags:
      - Monitoring
      summary: Read metrics, as Prometheus text
      operationId: get_metrics
      responses:
        "200":
          description: OK
          content:
            text/plain:
              schema:
                type: string
        "401":
          $ref: "#/components/responses/Unauthorized"
        "403":
          $ref: "#/components/responses/Forbidden"
        "500":
          $ref: "#/components/responses/Failed"
      security:
      - token:
        - viewer
      - session:
        - viewer
  /openapi.yaml:
    get:
      tags:
      - Monitoring
      summary: Read this document
      operationId: get_openapi
      responses:
        "200":
          description: OK
          content:
            application/yaml: {}
  /readyz:
    get:
      tags:
      - Monitoring
      summary: Check that the state database takes writes
      description: "If it doesn't, `detail` says why. A standby is ready too: it serves the whole API."
      operationId: check_readiness
      responses:
        "200":
          description: OK
          content:
            text/plain:
              schema:
                type: string
        "503":
          $ref: "#/components/responses/Unavailable"
components:
  schemas:
    AlertEvent:
      type: string
      enum:
      - finalFailure
      - everyFailure
      - success
      - lateStart
      - lateFinish
      - noDelivery
      - dirty
      - warning
      - recovered
      - calendarEnding
      - mailRefused
    AlertOptions:
      type: object
      required:
      - recipients
      - channels
      properties:
        recipients:
          type: array
          items:
            $ref: "#/components/schemas/RecipientOption"
        channels:
          type: array
          items:
            $ref: "#/components/schemas/ChannelOption"
    AlertRule:
      type: object
      description: Who is told, how, and at which moments.
      required:
      - "on"
      - channels
      properties:
        "on":
          type: array
          items:
            $ref: "#/components/schemas/AlertEvent"
          description: The moments at which to tell.
        recipients:
          type: array
          items:
            type: string
          description: User names. A rule whose channels are all webhooks needs none.
        channels:
          type: array
          items:
            type: string
          description: "`inApp`, `email`, or the name of a webhook in the daemon's configuration."
        startBy:
          oneOf:
          - $ref: "#/components/schemas/Deadline"
            description: "For `lateStart`: when the run should have begun reading."
          - type: "null"
        finishBy:
          oneOf:
          - $ref: "#/components/schemas/Deadline"
            description: "For `lateFinish`: when the run should have ended."
          - type: "null"
        repeatAfter:
          oneOf:
          - $ref: "#/components/schemas/Span"
            description: |-
              For `finalFailure`: further failures of the same cause and data date are counted, and told this often. By
              default `1h`.
          - type: "null"
      additionalProperties: false
    AmendedFiles:
      type: object
      description: The files that were marked or forgotten.
      required:
      - count
      - items
      properties:
        count:
          type: integer
          format: int64
          description: An archive counts once for each of its entries.
          minimum: 0
        items:
          type: array
          items:
            $ref: "#/components/schemas/DeliveredFile"
          description: The first 1,000.
    Applied:
      type: object
      description: What an `apply` does to one object.
      required:
      - kind
      - name
      - action
      - changes
      properties:
        kind:
          $ref: "#/components/schemas/ObjectKind"
        name:
          type: string
        action:
          $ref: "#/components/schemas/AppliedAction"
        changes:
          type: array
          items:
            $ref: "#/components/schemas/Change"
          description: Of an update or a rename.
    AppliedAction:
      type: string
      enum:
      - create
      - update
      - rename
      - delete
      - unchanged
    ApplyReply:
      type: object
      required:
      - items
      - warnings
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/Applied"
        warnings:
          type: array
          items:
            $ref: "#/components/schemas/Violation"
    ApplyRequest:
      type: object
      properties:
        calendars:
          type: array
          items:
            $ref: "#/components/schemas/Calendar"
          default: []
        dataSources:
          type: array
          items:
            $ref: "#/components/schemas/DataSource"
          description: These need the role `admin`.
          default: []
        jobs:
          type: array
          items:
            $ref: "#/components/schemas/Job"
          default: []
        project:
          type:
          - string
          - "null"
          description: The objects become this project's.
          default: null
        prune:
          type: boolean
          description: Delete the project's other objects.
          default: false
        dryRun:
          type: boolean
          description: Answer as usual, and save nothing.
          default: false
      additionalProperties: false
    Attention:
      type: object
      description: A job that needs a look.
      required:
      - job
      - concern
      - runs
      - run
      - firstAt
      - lastAt
      - unlandedFiles
      properties:
        job:
          type: string
        concern:
          $ref: "#/components/schemas/Concern"
        runs:
          type: integer
          format: int64
          description: How many of the job's runs have this concern.
          minimum: 0
        run:
          $ref: "#/components/schemas/Run"
          description: The newest of them that failed or, for the other concerns, the oldest.
        firstAt:
          type: string
          format: date-time
          description: When the first of them failed or, for the other concerns, was made.
        lastAt:
          type: string
          format: date-time
          description: The same of the last.
        unlandedFiles:
          type: array
          items:
            type: string
          description: "If the run was retried and has no error now: up to three files of its failure that have still not landed."
    AttentionList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/Attention"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    AuditAction:
      type: string
      enum:
      - create
      - update
      - rename
      - delete
      - pause
      - resume
      - run
      - backfill
      - cancel
      - retry
      - replay
      - dismiss
      - markFiles
      - forgetFiles
      - downloadDirtyRecords
      - login
      - failedLogin
      - logout
    AuditEntry:
      type: object
      description: One change, command, login or download.
      required:
      - id
      - at
      - action
      - object
      - changes
      properties:
        id:
          type: string
        at:
          type: string
          format: date-time
        user:
          type:
          - string
          - "null"
          description: Null for the daemon itself. For a failed login, the name that was tried.
        token:
          type:
          - string
          - "null"
          description: >-
            The id of the API token, or `admin_token` for the configured one. Null in the
            console.
        address:
          type:
          - string
          - "null"
          description: The IP address that the request came from.
        action:
          $ref: "#/components/schemas/AuditAction"
        object:
          type: string
          description: Its path in the API, such as `jobs/orders`.
        changes:
          type: array
          items:
            $ref: "#/components/schemas/Change"
          description: For a command, what was asked for.
    AuditEntryList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/AuditEntry"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    Backfill:
      type: object
      description: A range of data dates to load.
      required:
      - from
      - to
      properties:
        from:
          type: string
          format: date
          description: The first data date.
        to:
          type: string
          format: date
          description: The last data date.
        skipSucceeded:
          type: boolean
          description: Leave out what has already been loaded. If false, its files are loaded again.
          default: true
      additionalProperties: false
    BackfillRuns:
      allOf:
      - $ref: "#/components/schemas/RunList"
      - type: object
        required:
        - daysNotScheduled
        properties:
          daysNotScheduled:
            type: integer
            format: int64
            description: >-
              The data dates in the range that the job's schedule has no time for. They get
              no run.
            minimum: 0
    Calendar:
      type: object
      description: >-
        The working days of a country, an exchange or a partner. No holidays are built
        in.
      required:
      - name
      properties:
        name:
          type: string
          description: 1 to 100 Chinese or Latin letters, digits, `_` or `-`.
        description:
          type:
          - string
          - "null"
          description: Up to 200 characters.
        weekend:
          type: array
          items:
            $ref: "#/components/schemas/Weekday"
          description: The days of the week that are not worked.
          default:
          - sat
          - sun
        holidays:
          type: array
          items:
            type: string
            format: date
          description: Dates that are not worked.
          uniqueItems: true
        workdays:
          type: array
          items:
            type: string
            format: date
          description: Weekend dates that are worked.
          uniqueItems: true
        through:
          type:
          - string
          - "null"
          format: date
          description: >-
            The last date for which the two lists are complete. Admins are told 30 days
            before it, and later runs warn.
      additionalProperties: false
    CalendarList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/Calendar"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    Change:
      type: object
      description: One key whose value changed. A list counts as one key.
      required:
      - pointer
      - from
      - to
      properties:
        pointer:
          type: string
        from:
          description: Null if the key was not set. For a secret, both values are null.
        to: {}
    Changes:
      type: object
      required:
      - changed
      properties:
        changed:
          type: array
          items:
            type: string
          description: >-
            The JSON pointer of each key that would change, secrets included. A list counts
            as one key.
      additionalProperties: false
    ChannelOption:
      type: object
      required:
      - name
      - configured
      properties:
        name:
          type: string
        configured:
          type: boolean
          description: False for `email` while the daemon has no mail server.
    Checksum:
      type: string
      enum:
      - md5
      - sha256
    Column:
      type: object
      description: >-
        One column. Its value comes from `index`, `width`, `pointer`, `value`, `meta`,
        or else the field of its name.
      properties:
        name:
          type:
          - string
          - "null"
          description: By default `c` and the column's position in the list.
          default: null
        type:
          $ref: "#/components/schemas/ColumnType"
          description: The values' type, in any letter case.
          default: string
        index:
          type:
          - integer
          - "null"
          description: The field's position in the record, from 0.
          default: null
          minimum: 0
        start:
          type:
          - integer
          - "null"
          description: "For `fixed`: where the field starts, from 1. By default where the one before it ends."
          default: null
          minimum: 0
        width:
          type:
          - integer
          - "null"
          description: "For `fixed`: the field's length."
          default: null
          minimum: 0
        pointer:
          type:
          - string
          - "null"
          description: "For JSON: the value's JSON pointer in the record, such as `/payer/id`."
          default: null
        value:
          type:
          - string
          - "null"
          description: A constant, which may hold dates.
          default: null
        meta:
          oneOf:
          - $ref: "#/components/schemas/Meta"
            description: A fact about the record.
          - type: "null"
          default: null
        pattern:
          type:
          - string
          - "null"
          description: "With `meta: file`: a regular expression whose first group, in the file's name or else its path, is the value."
          default: null
        header:
          type:
          - string
          - "null"
          description: The field's name in the header, where it differs from `name`.
          default: null
        optional:
          type: boolean
          description: Whether the header may lack this column, which is then null.
          default: false
        format:
          oneOf:
          - $ref: "#/components/schemas/DateFormat"
            description: |-
              For a `date`: its Java-style pattern, such as `dd/MM/yyyy[ HH:mm]`, `epochSeconds` or `epochMillis`; or a list
              of them, tried in order. By default any spelling that starts with the year or names the month.
          - type: "null"
          default: null
        nullFormat:
          oneOf:
          - $ref: "#/components/schemas/Strings"
            description: Overrides the reader's `nullFormat`.
          - type: "null"
          default: null
        strip:
          oneOf:
          - $ref: "#/components/schemas/Strings"
            description: Texts to remove from either end of the field before anything else, such as `¥`.
          - type: "null"
          default: null
        decimalSeparator:
          type:
          - string
          - "null"
          description: "For a number: overrides the reader's `decimalSeparator`."
          default: null
        groupSeparator:
          type:
          - string
          - "null"
          description: "For a number: overrides the reader's `groupSeparator`."
          default: null
        impliedScale:
          type:
          - integer
          - "null"
          format: int32
          description: "For a `decimal` or `double`: how many of its last digits are decimals. With 2, `12345` is 123.45."
          default: null
          minimum: 0
        sqlType:
          type:
          - string
          - "null"
          description: >-
            The column's type in a table that `createTable` makes, or in a Parquet file,
            such as `decimal(12,2)`.
          default: null
      additionalProperties: false
    ColumnType:
      type: string
      enum:
      - string
      - int
      - long
      - double
      - decimal
      - boolean
      - date
      - bytes
    CommitScope:
      type: string
      enum:
      - run
      - file
    Compression:
      type: string
      description: >-
        How a file is packed. `auto` goes by the signature when reading, and by the
        extension when writing.
      enum:
      - auto
      - none
      - gzip
      - bzip2
      - zip
      - zstd
    Concern:
      type: string
      description: Worst first. A run is `late` from its late alert until it ends.
      enum:
      - failed
      - late
      - waiting
      - running
      - queued
    ConnectionTest:
      type: object
      required:
      - ok
      properties:
        ok:
          type: boolean
        error:
          $ref: "#/components/schemas/RunError"
        hostKey:
          type: string
          description: "From `/test-data-source`, for SFTP with no `hostKey`: the key that was tested. Save it as `hostKey` to pin it."
    ControlTotal:
      type: object
      description: >-
        Where the sender states the sum of a column. Dirty records count, where their
        value can be read.
      required:
      - column
      - from
      - pattern
      properties:
        column:
          type: string
          description: The name of one of the reader's columns.
        from:
          $ref: "#/components/schemas/CountSource"
          description: Each file's `header` or `footer` sums that file; the `marker` sums the run.
        pattern:
          type: string
          description: A regular expression that matches exactly once. Its first group is the total.
        scale:
          type:
          - integer
          - "null"
          format: int32
          description: "The stated total's implied decimals: with 2, `375` is 3.75."
          minimum: 0
        sum:
          type: boolean
          description: Whether the pattern may match several times. The totals are then added up.
      additionalProperties: false
    CountSource:
      type: string
      enum:
      - header
      - footer
      - marker
    Counts:
      type: object
      description: In a run that succeeded, `recordsRead` is `recordsWritten` plus `recordsDirty`.
      required:
      - filesRead
      - filesSkipped
      - bytesRead
      - recordsRead
      - recordsWritten
      - recordsDirty
      properties:
        filesRead:
          type: integer
          format: int64
          minimum: 0
        filesSkipped:
          type: integer
          format: int64
          description: >-
            Files that were left out because they, or their bytes, are already in the
            target.
          minimum: 0
        bytesRead:
          type: integer
          format: int64
          description: Bytes fetched from the server.
          minimum: 0
        bytesBuffered:
          type: integer
          format: int64
          description: |-
            While a run reads: how many of `bytesRead` hold records that are still to be read. The share of its work that
            is done is `bytesRead` less this, over `bytesTotal`.
          minimum: 0
        recordsRead:
          type: integer
          format: int64
          minimum: 0
        recordsWritten:
          type: integer
          format: int64
          description: In a run that has ended, the records that were committed.
          minimum: 0
        recordsDirty:
          type: integer
          format: int64
          minimum: 0
    CsvReaderConfig:
      type: object
      description: Options of the CSV reader, in which quotes protect delimiters and line breaks.
      properties:
        recordDelimiter:
          oneOf:
          - $ref: "#/components/schemas/Delimiter"
            description: What ends a record; line breaks are then data. By default LF, CRLF or CR.
          - type: "null"
          default: null
        skipEmptyRecords:
          type: boolean
          description: Skip records whose fields are all unquoted and blank.
          default: true
        trimWhitespace:
          type: boolean
          description: Drop spaces and tabs around fields, outside quotes.
          default: true
        useTextQualifier:
          type: boolean
          description: Whether fields may be quoted.
          default: true
        textQualifier:
          $ref: "#/components/schemas/Delimiter"
          description: "The quote: one character."
          default: "\""
        caseSensitive:
          type: boolean
          description: When false, a letter used as the quote matches in either case.
          default: true
        multiline:
          type:
          - boolean
          - "null"
          description: >-
            Whether a quoted field may hold line breaks. By default it may, unless its
            lines each look like a record.
          default: null
        escapeMode:
          type: integer
          format: int32
          description: "1: a doubled quote is one quote. 2: a backslash escapes as well."
          default: 1
          minimum: 0
        safetySwitch:
          type: boolean
          description: When true, a record over 100,000 bytes is dirty.
          default: false
      additionalProperties: false
    DataDateOffset:
      oneOf:
      - type: integer
      - type: string
        enum:
        - previousWorkingDay
    DataDates:
      type: string
      description: >-
        Whether each time makes one run, or one for each data date since the schedule's
        last time.
      enum:
      - one
      - sinceLastRun
    DataSource:
      type: object
      description: >-
        A server, folder or database that jobs read from or write to. A key that its
        `type` doesn't use is refused.
      required:
      - name
      - type
      properties:
        name:
          type: string
          description: 1 to 100 Chinese or Latin letters, digits or `_`.
        description:
          type:
          - string
          - "null"
          description: Up to 200 characters.
        type:
          $ref: "#/components/schemas/SourceType"
          description: The protocol or database.
        host:
          type:
          - string
          - "null"
          description: The server's name or address.
        port:
          type:
          - integer
          - "null"
          format: int32
          description: By default 21 (990 with implicit TLS), 22, 5432 or 3306.
          minimum: 0
        username:
          type:
          - string
          - "null"
          description: The account to log in as. FTP logs in as `anonymous` without one.
        password:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: The account's password.
          - type: "null"
        rootPath:
          type:
          - string
          - "null"
          description: "File sources: the folder that job paths start from and can't leave. By default `/`."
        mode:
          oneOf:
          - $ref: "#/components/schemas/FtpMode"
            description: "FTP and FTPS: who opens the data connection. By default `passive`."
          - type: "null"
        tls:
          oneOf:
          - $ref: "#/components/schemas/FtpsTls"
            description: "FTPS: when TLS begins. By default `explicit`."
          - type: "null"
        caCertificate:
          type:
          - string
          - "null"
          description: "FTPS, S3 and databases: certificates (PEM) to trust for this server."
        certificateFingerprint:
          type:
          - string
          - "null"
          description: "FTPS: trust exactly the certificate with this fingerprint (`SHA256:…`), even an expired or old-style one."
        clientCertificate:
          type:
          - string
          - "null"
          description: "FTPS: the certificate (PEM) to show to a server that asks for one."
        clientKey:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: "FTPS: the private key (PEM) of `clientCertificate`."
          - type: "null"
        privateKey:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: "SFTP: the private key's text."
          - type: "null"
        passphrase:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: "SFTP: the private key's passphrase."
          - type: "null"
        hostKey:
          oneOf:
          - $ref: "#/components/schemas/Strings"
            description: "SFTP: the server's accepted fingerprints (`SHA256:…`). With none, the key seen first is remembered."
          - type: "null"
        legacyAlgorithms:
          type:
          - boolean
          - "null"
          description: "SFTP: also offer old algorithms (SHA-1, CBC), for servers that have no others."
        fileNameEncoding:
          oneOf:
          - $ref: "#/components/schemas/Encoding"
            description: "FTP, FTPS and SFTP: how the server spells file names and, on FTP, the login. By default `utf-8`."
          - type: "null"
        timeout:
          oneOf:
          - $ref: "#/components/schemas/Span"
            description: >-
              How long a file server may make no progress, or a database take to answer a
              login. By default `60s`.
          - type: "null"
        maxConnections:
          type:
          - integer
          - "null"
          format: int32
          description: "FTP, FTPS and SFTP: the most connections that one process opens, over all its runs."
          minimum: 0
        readOnce:
          type:
          - boolean
          - "null"
          description: "FTP, FTPS and SFTP: the server removes a file once it is downloaded, so a copy is kept until it has landed."
        proxy:
          oneOf:
          - $ref: "#/components/schemas/Proxy"
            description: "FTP, FTPS, SFTP and S3: the proxy that every connection goes through."
          - type: "null"
        jumpHost:
          oneOf:
          - $ref: "#/components/schemas/JumpHost"
            description: "SFTP, PostgreSQL and MySQL: the SSH server through which this one is reached."
          - type: "null"
        bucket:
          type:
          - string
          - "null"
          description: "S3: the bucket's name."
        endpoint:
          type:
          - string
          - "null"
          description: "S3: the store's address, such as `https://oss-cn-hangzhou.aliyuncs.com`. By default Amazon's for `region`."
        region:
          type:
          - string
          - "null"
          description: "S3: the bucket's region. By default `us-east-1`."
        accessKeyId:
          type:
          - string
          - "null"
          description: "S3: the access key's id. Without one, requests are anonymous."
        secretAccessKey:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: "S3: the access key's secret."
          - type: "null"
        sessionToken:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: "S3: the token that goes with temporary keys."
          - type: "null"
        virtualHosted:
          type:
          - boolean
          - "null"
          description: "S3: put the bucket in the host name, as OSS and COS need. By default only without an `endpoint`."
        database:
          type:
          - string
          - "null"
          description: "PostgreSQL and MySQL: the database's name."
        sslMode:
          oneOf:
          - $ref: "#/components/schemas/SslMode"
            description: "PostgreSQL and MySQL: whether to use TLS, and what to verify. By default `prefer`."
          - type: "null"
        path:
          type:
          - string
          - "null"
          description: "SQLite: the database file, which is created if it is missing."
      additionalProperties: false
    DataSourceList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/SavedDataSource"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    DataSourceOrChanges:
      oneOf:
      - $ref: "#/components/schemas/SavedDataSource"
      - $ref: "#/components/schemas/Changes"
    DateFormat:
      oneOf:
      - type: string
      - type: array
        items:
          type: string
      description: One string, or a list.
    DatePattern:
      type: string
      description: A Java-style pattern such as `yyyy-MM-dd HH:mm:ss`.
    DayTotals:
      type: object
      required:
      - date
      - recordsWritten
      - runsSucceeded
      - runsFailed
      properties:
        date:
          type: string
          format: date
        recordsWritten:
          type: integer
          format: int64
          minimum: 0
        runsSucceeded:
          type: integer
          format: int64
          minimum: 0
        runsFailed:
          type: integer
          format: int64
          minimum: 0
    Deadline:
      type: string
      description: "A time of day (`06:00`: the next after the scheduled time), or a duration from it (`2h`)."
    Delimiter:
      type: string
      description: >-
        Any string. `\t`, `\n`, `\r`, `\x1e`, `\u001e` and `\001`, typed with a
        backslash, name characters.
    DeliveredFile:
      type: object
      description: A file or an archive's entry, as a search of the ledger shows it.
      required:
      - job
      - path
      - size
      - recordsWritten
      - recordsDirty
      - outcome
      properties:
        job:
          type: string
        path:
          type: string
          description: From the data source's `rootPath`; an archive's entry is `archive!entry`.
        size:
          type: integer
          format: int64
          description: The size of the file, or of its archive, on the server.
          minimum: 0
        digest:
          type:
          - string
          - "null"
          description: The SHA-256 of its unpacked bytes. Null if they were not read.
        runId:
          type:
          - string
          - "null"
        dataDate:
          type:
          - string
          - "null"
          format: date
        loadedAt:
          type:
          - string
          - "null"
          format: date-time
          description: When it was loaded, skipped, refused or marked.
        recordsWritten:
          type: integer
          format: int64
          minimum: 0
        recordsDirty:
          type: integer
          format: int64
          minimum: 0
        outcome:
          $ref: "#/components/schemas/FileOutcome"
    DeliveredFileList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/DeliveredFile"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    DirtyRecord:
      type: object
      description: A record that was set aside.
      required:
      - file
      - line
      - reason
      - raw
      properties:
        file:
          type: string
          description: The file, or `archive!entry`.
        line:
          type: integer
          format: int64
          description: Where the record starts, from 1, as an editor counts.
          minimum: 0
        column:
          type:
          - string
          - "null"
          description: The column at fault, where there is one.
        reason:
          type: string
        raw:
          type: string
          description: The record's text without its line end, cut at 4 KiB.
        truncated:
          type:
          - boolean
          - "null"
          description: "For a `raw` at that limit: whether the record goes on."
        replayedBy:
          type:
          - string
          - "null"
          description: The replay that has landed it.
    DirtyRecordList:
      type: object
      required:
      - items
      - kept
      - stoppedEarly
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/DirtyRecord"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
        kept:
          type: integer
          format: int64
          description: >-
            How many are stored. Past the daemon's `dirty_records_kept`, the run's
            `recordsDirty` only counts them.
          minimum: 0
        stoppedEarly:
          type: boolean
          description: The run ended before it had read all of its files, so they may hold more.
    Dismissal:
      type: object
      properties:
        until:
          type:
          - string
          - "null"
          format: date-time
          description: Later failures stay. Pass the `lastAt` that you saw; by default it is now.
      additionalProperties: false
    Dismissed:
      type: object
      required:
      - dismissed
      properties:
        dismissed:
          type: integer
          format: int64
          minimum: 0
    Encoding:
      type: string
      description: The name of a text encoding, such as `utf-8`, `gbk` or `gb18030`.
      examples:
      - gbk
    ErrorCode:
      type: string
      description: The kind of a failure.
      enum:
      - connection
      - timeout
      - noFiles
      - fileMissing
      - fileChanged
      - target
      - internal
      - invalidConfig
      - authentication
      - hostKey
      - permission
      - markerTimeout
      - badFile
      - dirtyLimit
      - tooFewRecords
      - reconcile
      - targetConflict
      - commitUnknown
      - alreadyLoaded
      - fileRevised
      - duplicateFile
      - dependency
    Expect:
      type: object
      description: >-
        What the partner should deliver. A miss sends the alert `noDelivery`, and the
        job is overdue until a delivery lands.
      properties:
        by:
          oneOf:
          - $ref: "#/components/schemas/TimeOfDay"
            description: "`files` must have landed between midnight and this time, each day."
          - type: "null"
          default: null
        calendar:
          type:
          - string
          - "null"
          description: Keeps `by` to this calendar's working days.
          default: null
        files:
          type:
          - integer
          - "null"
          format: int64
          description: "With `by`: how many files. By default one."
          default: null
          minimum: 0
        every:
          oneOf:
          - $ref: "#/components/schemas/Span"
            description: "Instead of `by`: the longest time between deliveries."
          - type: "null"
          default: null
        volumeWithin:
          type:
          - number
          - "null"
          format: double
          description: >-
            A delivery gets a warning if its records differ from the median of the last ten
            by more than this share.
          default: null
      additionalProperties: false
    FileAction:
      type: object
      description: What is done with a source file once a run is through with it.
      required:
      - action
      properties:
        action:
          $ref: "#/components/schemas/FileActionKind"
          description: Whether the file is moved or deleted.
        to:
          type:
          - string
          - "null"
          description: The folder that `move` moves it to.
      additionalProperties: false
    FileActionKind:
      type: string
      enum:
      - move
      - delete
    FileOutcome:
      type: string
      description: What became of a file.
      enum:
      - loaded
      - skipped
      - refused
      - marked
    FileState:
      type: string
      description: "`read` files become `loaded` with their commit. `written` and `removed` ones are at the target."
      enum:
      - listed
      - read
      - loaded
      - skipped
      - failed
      - written
      - removed
    FileWriteMode:
      type: string
      description: |-
        `append` takes the next free name, such as `data__2.txt`. `nonConflict` fails. `overwrite` (or `truncate`) removes
        the files whose names start with this one, and its `__N` siblings. `replace` replaces that one name.
      enum:
      - append
      - nonConflict
      - overwrite
      - replace
    FileWriter:
      type: object
      description: >-
        Writes one file to an FTP, FTPS or SFTP server, an object store or a local
        folder.
      required:
      - dataSource
      - path
      properties:
        dataSource:
          type: string
          description: The name of an `ftp`, `ftps`, `sftp`, `s3` or `local` data source.
          default: ""
        path:
          type: string
          description: "The output file or, with `reader.fileFormat: binary`, the folder to copy into. Missing folders are made."
          default: ""
        writeMode:
          $ref: "#/components/schemas/FileWriteMode"
          description: What happens when the name is taken.
          default: append
        upload:
          oneOf:
          - $ref: "#/components/schemas/UploadMethod"
            description: >-
              How the file gets its name, for a server that allows no dot names or no rename.
              By default `rename`.
          - type: "null"
          default: null
        namePrefix:
          type:
          - string
          - "null"
          description: |-
            The start of the file's name that `writeMode` goes by: `overwrite` removes, and `nonConflict` fails on, every
            file in the folder that starts so. `append` puts its number after it.
          default: null
        fileFormat:
          $ref: "#/components/schemas/WriterFormat"
          description: |-
            By default the extension's: `.xlsx`, `.parquet`, `.jsonl`, `.json`, or else `csv`. `csv` quotes what would not
            read back the same, and `text` never quotes.
          default: auto
        compress:
          $ref: "#/components/schemas/Compression"
          description: "How the file is packed. `auto` goes by its extension. In Parquet: how pages are, by default with Snappy."
          default: auto
        entryName:
          type:
          - string
          - "null"
          description: >-
            The name of a zip's one entry. By default the file's stem and the format's
            extension.
          default: null
        fieldDelimiter:
          $ref: "#/components/schemas/Delimiter"
          description: What stands between fields.
          default: ","
        lineDelimiter:
          $ref: "#/components/schemas/Delimiter"
          description: What ends a record.
          default: |+

        encoding:
          $ref: "#/components/schemas/Encoding"
          description: A record with a character that this encoding lacks is dirty.
          default: utf-8
        nullFormat:
          type: string
          description: What is written for null.
          default: \N
        header:
          type: boolean
          description: Write the column names first.
          default: false
        headerNames:
          type:
          - array
          - "null"
          items:
            type: string
          description: "With `header`: the names to write in place of the columns' own."
          default: null
        dateFormat:
          oneOf:
          - $ref: "#/components/schemas/DatePattern"
            description: A Java-style pattern for dates. By default each is as precise as it was read.
          - type: "null"
          default: null
        headerLine:
          type:
          - string
          - "null"
          description: A line before all others, which may hold dates.
          default: null
        footerLine:
          type:
          - string
          - "null"
          description: |-
            A line after the records. It may hold dates, `{count}` and `{sum:amount}`, or `{count:6}` and
            `{sum:amount:12}` to pad with zeros.
          default: null
        widths:
          type:
          - array
          - "null"
          items:
            type: integer
            minimum: 0
          description: "For `fixed`: each column's width. A record with a longer value is dirty."
          default: null
        widthUnit:
          oneOf:
          - $ref: "#/components/schemas/WidthUnit"
            description: "For `fixed`: what `widths` count. By default bytes of `encoding`."
          - type: "null"
          default: null
        impliedScale:
          type:
          - integer
          - "null"
          format: int32
          description: "For `fixed`: write `decimal` and `double` columns, and their sums, with so many decimals and no point."
          default: null
          minimum: 0
        sheet:
          type:
          - string
          - "null"
          description: "For `excel`: the sheet's name, which may hold dates. By default `Sheet1`."
          default: null
        pgp:
          oneOf:
          - $ref: "#/components/schemas/WriterPgp"
            description: The keys with which the file is encrypted and signed.
          - type: "null"
          default: null
        successMarker:
          oneOf:
          - $ref: "#/components/schemas/OutputMarker"
            description: An empty file that is written last.
          - type: "null"
          default: null
      additionalProperties: false
    FolderEntry:
      type: object
      description: A file or folder, as browsing a data source shows it.
      required:
      - name
      - path
      - isFolder
      properties:
        name:
          type: string
        path:
          type: string
        isFolder:
          type: boolean
        size:
          type:
          - integer
          - "null"
          format: int64
          minimum: 0
        modifiedAt:
          type:
          - string
          - "null"
          format: date-time
    FolderEntryList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/FolderEntry"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    ForgetRequest:
      type: object
      required:
      - paths
      properties:
        paths:
          type: array
          items:
            type: string
      additionalProperties: false
    FtpMode:
      type: string
      enum:
      - passive
      - active
    FtpsTls:
      type: string
      enum:
      - explicit
      - implicit
    Guess:
      type: object
      description: A proposed reader, and what is doubtful about it.
      required:
      - reader
      - notes
      properties:
        reader:
          $ref: "#/components/schemas/Reader"
        notes:
          type: array
          items:
            $ref: "#/components/schemas/GuessNote"
        sheets:
          type: array
          items:
            type: string
          description: "For a workbook: its visible sheets that have cells."
        lines:
          type: array
          items:
            $ref: "#/components/schemas/SampleLine"
          description: "For a fixed-width file: its first records, to mark the columns on."
    GuessNote:
      type: object
      description: Something that the file leaves open.
      required:
      - key
      - message
      properties:
        key:
          type: string
          description: >-
            The reader's key to check, such as `encoding`, `csvReaderConfig.escapeMode` or
            `column.2.format`.
        message:
          type: string
    GuessRequest:
      type: object
      required:
      - dataSource
      - path
      properties:
        dataSource:
          type: string
        path:
          type: string
          description: As in a reader. The first file that it finds is sampled.
        include:
          oneOf:
          - $ref: "#/components/schemas/Strings"
          - type: "null"
        exclude:
          oneOf:
          - $ref: "#/components/schemas/Strings"
          - type: "null"
        entryFilter:
          oneOf:
          - $ref: "#/components/schemas/Strings"
          - type: "null"
        fileFormat:
          oneOf:
          - $ref: "#/components/schemas/ReaderFormat"
            description: >-
              By default the file shows its format. `fixed` proposes columns for a file that
              would be taken for other text.
          - type: "null"
        sheet:
          oneOf:
          - $ref: "#/components/schemas/Sheet"
            description: By default a workbook's first visible sheet with cells.
          - type: "null"
        recordsAt:
          type:
          - string
          - "null"
          description: By default a JSON document's first array of objects.
        archivePassword:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: The password of a zip. It is not returned.
          - type: "null"
        pgp:
          oneOf:
          - $ref: "#/components/schemas/ReaderPgp"
            description: As in a reader. It is not returned.
          - type: "null"
        dataDate:
          type:
          - string
          - "null"
          format: date
          description: By default yesterday.
        timezone:
          type:
          - string
          - "null"
          description: By default the machine's.
        dataDateOffset:
          oneOf:
          - $ref: "#/components/schemas/DataDateOffset"
            description: "As in a job: it gives `{RUN_TIME}` its day. By default -1."
          - type: "null"
        calendar:
          type:
          - string
          - "null"
          description: The calendar for `previousWorkingDay`.
        job:
          type:
          - string
          - "null"
          description: A saved job whose secrets are used where none are given.
      additionalProperties: false
    Job:
      type: object
      description: "One feed: what is read, where it goes, when, and who is told."
      required:
      - name
      - reader
      - writer
      properties:
        name:
          type: string
          description: 1 to 100 Chinese or Latin letters, digits, `_` or `-`.
        description:
          type:
          - string
          - "null"
          description: Up to 200 characters.
        tags:
          type: array
          items:
            type: string
          description: Labels that lists of jobs and runs can be filtered by.
        renamedFrom:
          type:
          - string
          - "null"
          description: >-
            The job's former name. If the daemon has a job of that name, it is renamed, and
            keeps its runs and its ledger.
        timezone:
          type:
          - string
          - "null"
          description: >-
            The IANA time zone of the schedule and of dates. By default the machine's,
            written in when the job is saved.
          examples:
          - Asia/Shanghai
        dataDateOffset:
          $ref: "#/components/schemas/DataDateOffset"
          description: |-
            Days from a run's scheduled day to its data date: with -1, today's run loads yesterday's data. With
            `previousWorkingDay`, Monday's run loads Friday's, by `schedule.calendar` if there is one.
          default: -1
        reader:
          $ref: "#/components/schemas/Reader"
          description: Which files or rows are read, and how.
        writer:
          $ref: "#/components/schemas/Writer"
          description: The table or file that the records go to.
        mapping:
          oneOf:
          - $ref: "#/components/schemas/Mapping"
            description: >-
              How columns find their place in the target. By default `byName`, or
              `byPosition` for columns without names.
          - type: "null"
        limits:
          $ref: "#/components/schemas/Limits"
          description: Parallelism, rate limits and the tolerance for dirty records.
        schedule:
          $ref: "#/components/schemas/Schedule"
          description: When the daemon runs the job. By default only when asked to.
        after:
          type: array
          items:
            type: string
          description: >-
            A run waits until these jobs have succeeded for its data date. With a manual
            schedule, their success starts it.
        afterTimeout:
          oneOf:
          - $ref: "#/components/schemas/Span"
            description: >-
              How long a run waits for them before it fails with `dependency`. By default
              `24h`.
          - type: "null"
        expect:
          oneOf:
          - $ref: "#/components/schemas/Expect"
            description: When deliveries are due, and how large they should be.
          - type: "null"
        retry:
          oneOf:
          - $ref: "#/components/schemas/Retry"
            description: >-
              Without it the daemon makes 3 attempts, a minute apart, and `longshore run`
              makes one.
          - type: "null"
        maxActiveRuns:
          type: integer
          format: int32
          description: How many of this job's runs may go at once.
          default: 1
          minimum: 0
        workerGroup:
          type:
          - string
          - "null"
          description: |-
            With Temporal: the workers that reach this job's servers, by the name in `longshore worker --group`. By
            default `default`.
        alerts:
          type: array
          items:
            $ref: "#/components/schemas/AlertRule"
          description: Who is told what, and how.
      additionalProperties: false
    JobChange:
      type: object
      description: One change to a job.
      required:
      - id
      - at
      - action
      - changes
      properties:
        id:
          type: string
        at:
          type: string
          format: date-time
        user:
          type:
          - string
          - "null"
        action:
          $ref: "#/components/schemas/AuditAction"
        changes:
          type: array
          items:
            $ref: "#/components/schemas/Change"
        earlierJob:
          oneOf:
          - $ref: "#/components/schemas/Job"
            description: "Of an update: the job as it was before, without secrets. Send it as a replace to go back."
          - type: "null"
    JobChangeList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/JobChange"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    JobList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/SavedJob"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    JobOrChanges:
      oneOf:
      - $ref: "#/components/schemas/SavedJob"
      - $ref: "#/components/schemas/Changes"
    JobValidation:
      type: object
      required:
      - warnings
      properties:
        warnings:
          type: array
          items:
            $ref: "#/components/schemas/Violation"
          description: What doesn't stop the job from being saved, but needs attention.
    JumpHost:
      type: object
      description: >-
        An SSH server that connects to the data source's server for us, as with `ssh
        -J`.
      required:
      - host
      - username
      properties:
        host:
          type: string
          description: The jump host's name or address.
        port:
          type:
          - integer
          - "null"
          format: int32
          description: By default 22.
          minimum: 0
        username:
          type: string
          description: The account to log in as.
        password:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: The account's password.
          - type: "null"
        privateKey:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: The private key's text.
          - type: "null"
        passphrase:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: The private key's passphrase.
          - type: "null"
        hostKey:
          oneOf:
          - $ref: "#/components/schemas/Strings"
            description: >-
              The jump host's accepted fingerprints (`SHA256:…`). With none, the key seen
              first is remembered.
          - type: "null"
      additionalProperties: false
    Language:
      type: string
      description: "The language of messages: English, or Simplified Chinese."
      enum:
      - en
      - zh
    LanguageChoice:
      type: object
      required:
      - language
      properties:
        language:
          $ref: "#/components/schemas/Language"
      additionalProperties: false
    Limits:
      type: object
      description: Parallelism, rate limits and the tolerance for dirty records.
      properties:
        channels:
          type: integer
          format: int32
          description: "1 to 1,000: how many files are read, and how many target connections are used, at once at most."
          default: 4
          minimum: 0
        bytesPerSecond:
          type:
          - integer
          - "null"
          format: int64
          description: The most bytes fetched from the server each second, over the whole run.
          default: null
          minimum: 0
        recordsPerSecond:
          type:
          - integer
          - "null"
          format: int64
          description: The most records read each second, over the whole run.
          default: null
          minimum: 0
        dirtyRecords:
          type:
          - integer
          - "null"
          format: int64
          description: >-
            The run fails once more records than this are dirty. By default 0, or any
            number with `dirtyRatio`.
          default: null
          minimum: 0
        dirtyRatio:
          type:
          - number
          - "null"
          format: double
          description: >-
            The run fails before its commit if more than this share (0 to 1) of its records
            is dirty.
          default: null
        minRecords:
          type:
          - integer
          - "null"
          format: int64
          description: >-
            The run fails with fewer records to write. By default 1 with `overwrite`,
            `replace` or `preSql`, else 0.
          default: null
          minimum: 0
        timeout:
          oneOf:
          - $ref: "#/components/schemas/Span"
            description: The longest that one attempt may take, not counting the wait for files.
          - type: "null"
          default: null
      additionalProperties: false
    LocalTime:
      type: string
      description: A wall-clock time with no offset, such as `2026-12-26T02:30:00`.
      examples:
      - "2026-12-26T02:30:00"
    LogLine:
      type: object
      description: One line of a run's log.
      required:
      - at
      - attempt
      - level
      - message
      properties:
        at:
          type: string
          format: date-time
        attempt:
          type: integer
          format: int32
          description: The attempt that the run was in. It is filled in when the line is stored.
          minimum: 0
        level:
          type: string
          description: "`info`, `warn` or `error`."
        message:
          type: string
    LogLineList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/LogLine"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    Login:
      type: object
      required:
      - name
      - password
      properties:
        name:
          type: string
        password:
          $ref: "#/components/schemas/Secret"
      additionalProperties: false
    ManualRun:
      type: object
      description: The dates of a manual run. With neither, it is scheduled now.
      properties:
        dataDate:
          type:
          - string
          - "null"
          format: date
          description: By default the scheduled day plus the job's `dataDateOffset`.
        scheduledAt:
          type:
          - string
          - "null"
          format: date-time
          description: By default the present time of day, on the day that gives the data date.
        onlyNew:
          type:
          - boolean
          - "null"
          description: Skip the files that have been loaded before.
        reload:
          type:
          - boolean
          - "null"
          description: Load the files again that have been loaded before.
      additionalProperties: false
    Mapping:
      oneOf:
      - $ref: "#/components/schemas/MappingRule"
      - type: array
        items:
          $ref: "#/components/schemas/MappingPair"
      description: >-
        How columns find their place in the target. A list drops the columns that it
        leaves out.
    MappingPair:
      type: object
      description: One column, and its name in the target.
      required:
      - from
      - to
      properties:
        from:
          type: string
          description: The reader's column.
        to:
          type: string
          description: The target's column.
      additionalProperties: false
    MappingRule:
      type: string
      enum:
      - byName
      - byPosition
    MappingTemplate:
      type: object
      required:
      - mapping
      properties:
        mapping:
          type: array
          items:
            $ref: "#/components/schemas/MappingPair"
      additionalProperties: false
    MarkRequest:
      type: object
      properties:
        paths:
          type:
          - array
          - "null"
          items:
            type: string
          description: By default all the files that the job would read.
        dataDate:
          type:
          - string
          - "null"
          format: date
          description: Fills in the job's dates. By default today plus its `dataDateOffset`.
      additionalProperties: false
    MendedRecord:
      type: object
      description: A dirty record, as it is to be loaded.
      required:
      - file
      - line
      properties:
        file:
          type: string
          description: As in the dirty record.
        line:
          type: integer
          format: int64
          description: As in the dirty record.
          minimum: 0
        raw:
          type:
          - string
          - "null"
          description: The whole record, in the file's format. By default the text that is stored.
    Meta:
      type: string
      enum:
      - file
      - line
      - runId
    Missed:
      type: string
      description: "What becomes of times that passed while the daemon was down: each gets its run, or is recorded as skipped."
      enum:
      - catchUp
      - skip
    MonthDay:
      oneOf:
      - type: integer
        maximum: 31
        minimum: 1
      - type: string
        enum:
        - last
    NewToken:
      allOf:
      - $ref: "#/components/schemas/Token"
      - type: object
        required:
        - token
        properties:
          token:
            $ref: "#/components/schemas/Secret"
            description: Shown only here.
    Notification:
      type: object
      required:
      - id
      - event
      - job
      - message
      - read
      - createdAt
      properties:
        id:
          type: string
        event:
          $ref: "#/components/schemas/AlertEvent"
        job:
          type: string
          description: Empty for `calendarEnding` and `mailRefused`.
        runId:
          type:
          - string
          - "null"
          description: >-
            Null for `noDelivery`, `calendarEnding` and `mailRefused`, which are about no
            run.
        dataDate:
          type:
          - string
          - "null"
          format: date
        message:
          type: string
          description: "Plain text: a heading, what happened, what to do, and a link, each on a line of its own."
        read:
          type: boolean
        createdAt:
          type: string
          format: date-time
    NotificationList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/Notification"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    ObjectKind:
      type: string
      description: A kind of object that job files hold.
      enum:
      - calendar
      - dataSource
      - job
    OnDuplicate:
      type: string
      description: What is done with the same bytes under another path.
      enum:
      - fail
      - skip
      - load
    OnHoliday:
      type: string
      description: |-
        What becomes of a time on a day that the schedule's `calendar` doesn't work: it is dropped, or moves to the next or
        the previous working day.
      enum:
      - skip
      - next
      - previous
    OnNoFiles:
      type: string
      enum:
      - fail
      - succeed
    OnRevised:
      type: string
      description: What is done with other bytes under a path that was loaded before.
      enum:
      - fail
      - load
      - skip
      - replace
    OnlyNew:
      oneOf:
      - type: boolean
      - type: string
        enum:
        - file
        - set
    OutputMarker:
      type: object
      description: A file that tells the next reader that the output is whole.
      required:
      - path
      properties:
        path:
          type: string
          description: The marker file.
      additionalProperties: false
    Overview:
      type: object
      required:
      - jobs
      - pausedJobs
      - overdueJobs
      - failed
      - late
      - waiting
      - running
      - queued
      - days
      properties:
        jobs:
          type: integer
          format: int64
          minimum: 0
        pausedJobs:
          type: integer
          format: int64
          minimum: 0
        overdueJobs:
          type: integer
          format: int64
          description: Jobs that have missed an expected delivery. `GET /jobs?overdue=true` lists them.
          minimum: 0
        failed:
          $ref: "#/components/schemas/RunGroup"
          description: >-
            Failed runs, until their files or their data date have landed or they are
            dismissed.
        late:
          $ref: "#/components/schemas/RunGroup"
          description: >-
            Runs that have raised a late alert and have not ended. Each is also in the
            group of its state.
        waiting:
          $ref: "#/components/schemas/RunGroup"
        running:
          $ref: "#/components/schemas/RunGroup"
        queued:
          $ref: "#/components/schemas/RunGroup"
        days:
          type: array
          items:
            $ref: "#/components/schemas/DayTotals"
          description: Oldest first, by the day on which runs ended.
    PasswordChange:
      type: object
      required:
      - currentPassword
      - password
      properties:
        currentPassword:
          $ref: "#/components/schemas/Secret"
        password:
          $ref: "#/components/schemas/Secret"
          description: At least 8 characters.
      additionalProperties: false
    Preview:
      type: object
      description: The head of a feed, as a run would read it.
      required:
      - files
      - columns
      - rows
      - dirtyRecords
      properties:
        files:
          type: array
          items:
            type: string
          description: The paths of the files that match.
        columns:
          type: array
          items:
            $ref: "#/components/schemas/PreviewColumn"
        rows:
          type: array
          items:
            type: array
            items:
              type:
              - string
              - "null"
        dirtyRecords:
          type: array
          items:
            $ref: "#/components/schemas/DirtyRecord"
    PreviewColumn:
      type: object
      required:
      - name
      - type
      properties:
        name:
          type: string
        type:
          $ref: "#/components/schemas/ColumnType"
    PreviewRequest:
      type: object
      required:
      - reader
      properties:
        reader:
          $ref: "#/components/schemas/Reader"
        dataDate:
          type:
          - string
          - "null"
          format: date
          description: By default yesterday.
        timezone:
          type:
          - string
          - "null"
          description: By default the machine's.
        dataDateOffset:
          oneOf:
          - $ref: "#/components/schemas/DataDateOffset"
            description: "As in a job: it gives `{RUN_TIME}` its day. By default -1."
          - type: "null"
        calendar:
          type:
          - string
          - "null"
          description: The calendar for `previousWorkingDay`.
        job:
          type:
          - string
          - "null"
          description: A saved job whose secrets are used where the reader has none.
      additionalProperties: false
    Problem:
      type: object
      description: An error, as in RFC 9457.
      required:
      - type
      - title
      - status
      - detail
      properties:
        type:
          type: string
        title:
          type: string
        status:
          type: integer
          format: int32
          minimum: 0
        detail:
          type: string
        errors:
          type: array
          items:
            $ref: "#/components/schemas/Violation"
          description: "With 422: each key at fault."
        code:
          $ref: "#/components/schemas/ErrorCode"
          description: "Where a data source or a file was at fault: the kind of failure, as a run would report it."
        hint:
          type: string
          description: What to do about it.
        jobs:
          type: array
          items:
            type: string
          description: "With 409: the jobs that depend on what would be removed or changed."
    Proxy:
      type: object
      description: A proxy that every connection goes through. It resolves the server's name.
      required:
      - type
      - host
      properties:
        type:
          $ref: "#/components/schemas/ProxyType"
          description: The proxy's protocol. An `http` one must allow `CONNECT` to the server's ports.
        host:
          type: string
          description: The proxy's name or address.
        port:
          type:
          - integer
          - "null"
          format: int32
          description: By default 1080 for `socks5`, and 3128 for `http`.
          minimum: 0
        username:
          type:
          - string
          - "null"
          description: The account at the proxy, if it wants one.
        password:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: That account's password.
          - type: "null"
      additionalProperties: false
    ProxyType:
      type: string
      enum:
      - socks5
      - http
    Reader:
      type: object
      description: Which files are read, and how their bytes become records.
      required:
      - dataSource
      properties:
        dataSource:
          type: string
          description: >-
            The name of a data source. One of files takes `path`, and a database takes
            `query` or `table`.
          default: ""
        path:
          $ref: "#/components/schemas/Strings"
          description: >-
            Files, folders or patterns. `*` and `?` match within a segment and `**` across
            segments.
          default: []
        query:
          type:
          - string
          - "null"
          description: >-
            One statement that returns rows. It runs in a read-only transaction, and may
            hold dates.
          default: null
        table:
          type:
          - string
          - "null"
          description: "In place of `query`: a table or a view, perhaps after its schema and a dot. It may hold dates."
          default: null
        where:
          type:
          - string
          - "null"
          description: "With `table`: the condition, in SQL, that its rows must meet. It may hold dates."
          default: null
        waitFor:
          oneOf:
          - $ref: "#/components/schemas/WaitFor"
            description: "With `query` or `table`: a query that returns a row once the rows are ready."
          - type: "null"
          default: null
        recursive:
          type: boolean
          description: Whether a folder's subfolders count.
          default: true
        include:
          oneOf:
          - $ref: "#/components/schemas/Strings"
            description: Read only the files whose names match one of these patterns.
          - type: "null"
          default: null
        exclude:
          oneOf:
          - $ref: "#/components/schemas/Strings"
            description: Leave out the files whose names match one of these patterns.
          - type: "null"
          default: null
        onNoFiles:
          $ref: "#/components/schemas/OnNoFiles"
          description: What becomes of a run that finds no file. Either way the target is untouched.
          default: fail
        successMarker:
          oneOf:
          - $ref: "#/components/schemas/SuccessMarker"
            description: A file that the sender writes last. Files are listed only once it exists.
          - type: "null"
          default: null
        stableFor:
          oneOf:
          - $ref: "#/components/schemas/Span"
            description: |-
              For senders with no marker: wait until the files have not changed for this long. Without it, only files written
              in the last ten minutes are watched, for 2 or 15 seconds. `0s` turns that off.
          - type: "null"
          default: null
        stableTimeout:
          oneOf:
          - $ref: "#/components/schemas/Span"
            description: The longest wait for files that keep changing. By default `1h`.
          - type: "null"
          default: null
        onlyNew:
          $ref: "#/components/schemas/OnlyNew"
          description: >-
            Skip files that are already in the target. With `set`, any new or changed file
            reloads them all.
          default: false
        onRevised:
          oneOf:
          - $ref: "#/components/schemas/OnRevised"
            description: |-
              What is done with other bytes under a path that was loaded before. By default `fail`. `replace` deletes the
              file's earlier rows, and needs a `meta: file` column.
          - type: "null"
          default: null
        onDuplicate:
          oneOf:
          - $ref: "#/components/schemas/OnDuplicate"
            description: |-
              What is done with the same bytes under another path. By default `fail` where their rows would be there twice,
              and elsewhere they load with a warning.
          - type: "null"
          default: null
        afterLoad:
          oneOf:
          - $ref: "#/components/schemas/FileAction"
            description: Move or delete the files once they are committed.
          - type: "null"
          default: null
        onBadFile:
          oneOf:
          - $ref: "#/components/schemas/FileAction"
            description: "With `commit: \"file\"`: move a file that failed for its content."
          - type: "null"
          default: null
        compress:
          $ref: "#/components/schemas/Compression"
          description: How files are packed. `auto` goes by each file's signature.
          default: auto
        entryFilter:
          $ref: "#/components/schemas/Strings"
          description: |-
            Which entries of a zip or tar are read, in any letter case. Left as it is, it also takes the extensions of
            `fileFormat`, or those of Excel, JSON and Parquet where an archive holds no text.
          default:
          - "*.csv"
          - "*.txt"
          - "*.tsv"
          - "*.dat"
        archivePassword:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: The password of ZipCrypto and AES zips.
          - type: "null"
          default: null
        pgp:
          oneOf:
          - $ref: "#/components/schemas/ReaderPgp"
            description: The keys with which files are decrypted and their signatures checked.
          - type: "null"
          default: null
        maxExpansion:
          type: integer
          format: int64
          description: The most unpacked bytes for each packed byte, past a file's first 64 MiB.
          default: 500
          minimum: 0
        encoding:
          $ref: "#/components/schemas/Encoding"
          description: The files' encoding. A byte order mark overrides it.
          default: utf-8
        fileFormat:
          $ref: "#/components/schemas/ReaderFormat"
          description: |-
            The files' format. With `text`, a long delimiter or a `textReaderConfig` chooses the text reader over the CSV
            reader.
          default: auto
        sheet:
          oneOf:
          - $ref: "#/components/schemas/Sheet"
            description: "For `excel`: the sheets to read, each as a file of its own. By default the only visible one with cells."
          - type: "null"
          default: null
        widthUnit:
          oneOf:
          - $ref: "#/components/schemas/WidthUnit"
            description: "For `fixed`: what `start`, `width` and `recordLength` count. By default `bytes` of the file's encoding."
          - type: "null"
          default: null
        recordLength:
          type:
          - integer
          - "null"
          description: "For `fixed`: the length of each record, in a file with no line ends."
          default: null
          minimum: 0
        recordsAt:
          type:
          - string
          - "null"
          description: "For `json`: the JSON pointer of the array of records, such as `/data`. By default the file is that array."
          default: null
        fieldDelimiter:
          oneOf:
          - $ref: "#/components/schemas/Delimiter"
            description: |-
              What stands between fields. Empty: the whole line is one field. By default `,`, unless a first line such as
              `sep=;` names another, or the header has the columns' names only when split at `;`, a tab or `|`.
          - type: "null"
          default: null
        skipLines:
          type: integer
          format: int64
          description: Lines dropped unparsed from the top of each file.
          default: 0
          minimum: 0
        skipHeader:
          type: boolean
          description: Whether each file's first record is a header. One that looks like data is dirty.
          default: false
        skipFooter:
          type: integer
          format: int32
          description: >-
            Records dropped from the end of each file. Empty ones don't count, and one that
            looks like data is dirty.
          default: 0
          minimum: 0
        footerPattern:
          type:
          - string
          - "null"
          description: >-
            A regular expression. The first line that matches and all after it are the
            footer, which every file must have.
          default: null
        recordFilter:
          type:
          - string
          - "null"
          description: >-
            A regular expression that every record matches. Other lines must be the header
            or the footer, or are dirty.
          default: null
        ignoreOtherRecords:
          type: boolean
          description: >-
            Whether the lines that `recordFilter` leaves out are dropped and counted
            instead.
          default: false
        allowTotalsRow:
          type: boolean
          description: Whether a last record such as `Total,,12.50` is data. Otherwise it is dirty.
          default: false
        commentPrefix:
          type:
          - string
          - "null"
          description: Lines that start with this are dropped.
          default: null
        nullFormat:
          $ref: "#/components/schemas/Strings"
          description: An unquoted field equal to one of these is null.
          default: \N
        quotedNull:
          type: boolean
          description: Whether a quoted field that equals a `nullFormat` is null too.
          default: false
        fieldCount:
          type:
          - integer
          - "null"
          description: >-
            The number of fields in a record. By default that of the file's header, or else
            of its first record.
          default: null
          minimum: 0
        allowExtraFields:
          type: boolean
          description: Whether a record may have more fields than that.
          default: false
        allowMissingFields:
          type: boolean
          description: Whether a record may have fewer fields than that. The missing ones are null.
          default: false
        maxRecordBytes:
          type: integer
          description: A longer record fails the run.
          default: 16777216
          minimum: 0
        csvReaderConfig:
          oneOf:
          - $ref: "#/components/schemas/CsvReaderConfig"
            description: Options of the CSV reader.
          - type: "null"
          default: null
        textReaderConfig:
          oneOf:
          - $ref: "#/components/schemas/TextReaderConfig"
            description: Options of the text reader.
          - type: "null"
          default: null
        column:
          type: array
          items:
            oneOf:
            - $ref: "#/components/schemas/Column"
            - type: string
          description: >-
            The columns to take, each an object or only a name. With none, or `["*"]`, all
            are taken.
        decimalSeparator:
          type:
          - string
          - "null"
          description: The decimal mark in numbers. By default `.`.
          default: null
        groupSeparator:
          type:
          - string
          - "null"
          description: The mark between thousands in numbers. By default there is none.
          default: null
        reconcile:
          oneOf:
          - $ref: "#/components/schemas/Reconcile"
            description: Checks against what the sender declares, made before the commit.
          - type: "null"
          default: null
      additionalProperties: false
    ReaderFormat:
      type: string
      description: |-
        `auto` knows Excel and Parquet by their signatures and JSON by its extension, and reads anything else as `csv`.
        `txt` is accepted for `text`. `zip` means `csv` with `compress: "zip"`. `binary` copies each file as it is, into
        the folder that `writer.path` names.
      enum:
      - auto
      - csv
      - text
      - zip
      - excel
      - fixed
      - json
      - jsonl
      - parquet
      - binary
    ReaderPgp:
      type: object
      description: >-
        Decrypts each file and checks its signature. Keys are armoured text, as in
        `${file:ours.asc}`.
      properties:
        privateKey:
          oneOf:
          - $ref: "#/components/schemas/SecretList"
            description: Our private key, or a list of them while one replaces another.
          - type: "null"
          default: null
        passphrase:
          oneOf:
          - $ref: "#/components/schemas/SecretList"
            description: >-
              What unlocks `privateKey`, or a list for a list. Alone, the passphrase that the
              files are encrypted to.
          - type: "null"
          default: null
        signedBy:
          oneOf:
          - $ref: "#/components/schemas/Strings"
            description: >-
              The sender's public key, or a list. Every file must then be signed by one of
              them.
          - type: "null"
          default: null
      additionalProperties: false
    RecipientOption:
      type: object
      required:
      - name
      - hasEmail
      properties:
        name:
          type: string
        hasEmail:
          type: boolean
    Reconcile:
      type: object
      description: Checks against what the sender declares.
      properties:
        recordCount:
          oneOf:
          - $ref: "#/components/schemas/RecordCount"
            description: Where the sender states the number of records.
          - type: "null"
        totals:
          type: array
          items:
            $ref: "#/components/schemas/ControlTotal"
          description: Columns whose exact sum the sender states.
        checksum:
          oneOf:
          - $ref: "#/components/schemas/Checksum"
            description: Check each file against `<file>.md5` or `<file>.sha256`.
          - type: "null"
      additionalProperties: false
    RecordCount:
      type: object
      description: Where the sender states the number of records.
      required:
      - from
      - pattern
      properties:
        from:
          $ref: "#/components/schemas/CountSource"
          description: Each file's `header` or `footer` counts that file; the `marker` counts the run.
        pattern:
          type: string
          description: A regular expression that matches exactly once. Its first group is the count.
        sum:
          type: boolean
          description: Whether the pattern may match several times. The counts are then added up.
      additionalProperties: false
    ReplayRequest:
      type: object
      properties:
        records:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/MendedRecord"
          description: >-
            By default all the dirty records that have not been replayed, as they are
            stored.
      additionalProperties: false
    Retry:
      type: object
      description: How a failure that may pass is tried again.
      properties:
        attempts:
          type: integer
          format: int32
          description: The most attempts, counting the first.
          default: 3
          minimum: 0
        interval:
          $ref: "#/components/schemas/Span"
          description: The wait between attempts.
          default: 1m
      additionalProperties: false
    RetryRequest:
      type: object
      properties:
        committed:
          type:
          - boolean
          - "null"
          description: "For a run that failed with `commitUnknown`: whether its records are in the target."
        onlyNew:
          type:
          - boolean
          - "null"
          description: Skip the files that have been loaded before.
        reload:
          type:
          - boolean
          - "null"
          description: Load the files again that have been loaded before.
      additionalProperties: false
    Role:
      type: string
      description: |-
        A `viewer` reads, except records. An `operator` also sees records and manages jobs and runs. An `admin` also
        manages data sources, users and tokens.
      enum:
      - viewer
      - operator
      - admin
    Run:
      allOf:
      - $ref: "#/components/schemas/RunMode"
      - $ref: "#/components/schemas/Counts"
      - $ref: "#/components/schemas/RunContext"
      - type: object
        required:
        - id
        - job
        - state
        - trigger
        - attempt
        - dataDate
        - scheduledAt
        - createdAt
        - warnings
        properties:
          id:
            type: string
          job:
            type: string
          state:
            $ref: "#/components/schemas/RunState"
          trigger:
            $ref: "#/components/schemas/Trigger"
          replayOf:
            type:
            - string
            - "null"
            description: "For a replay: the run whose dirty records it loads."
          attempt:
            type: integer
            format: int32
            description: The attempt under way, or the last one, from 1.
            minimum: 0
          dataDate:
            type: string
            format: date
          scheduledAt:
            type: string
            format: date-time
          createdAt:
            type: string
            format: date-time
          startedAt:
            type:
            - string
            - "null"
            format: date-time
            description: When it first began reading.
          finishedAt:
            type:
            - string
            - "null"
            format: date-time
          durationMs:
            type:
            - integer
            - "null"
            format: int64
            description: >-
              The milliseconds that it has spent running, over all its attempts, without its
              waits.
            minimum: 0
          durationAsOf:
            type:
            - string
            - "null"
            format: date-time
            description: "While it runs: the time up to which `durationMs` counts."
          reason:
            type:
            - string
            - "null"
            description: Why it is queued, waiting or skipped.
          nextCheckAt:
            type:
            - string
            - "null"
            format: date-time
            description: When a waiting run looks or tries again.
          bytesTotal:
            type:
            - integer
            - "null"
            format: int64
            description: The size of all its files, once they are listed.
            minimum: 0
          filesTotal:
            type:
            - integer
            - "null"
            format: int64
            description: How many files it has to read, once they are listed.
            minimum: 0
          warnings:
            type: array
            items:
              type: string
          error:
            oneOf:
            - $ref: "#/components/schemas/RunError"
            - type: "null"
      description: One load of one job for one data date, over all its attempts.
    RunContext:
      type: object
      description: >-
        What `GET /runs`, `/runs/{id}`, `/overview` and `/attention` add to a run. A
        key that doesn't apply is left out.
      properties:
        unresolved:
          type: boolean
          description: >-
            The run has failed, its data has not landed since, and nobody has dismissed
            that.
        jobDeleted:
          type: boolean
          description: Its job has been deleted. A job that has the name now is another one.
        localTime:
          type:
          - string
          - "null"
          format: date-time
          description: "`scheduledAt` on the job's clock, if the job can run more than once for a data date."
        deadline:
          oneOf:
          - $ref: "#/components/schemas/RunDeadline"
          - type: "null"
        waitsFor:
          oneOf:
          - $ref: "#/components/schemas/WaitsFor"
          - type: "null"
    RunDeadline:
      type: object
      description: >-
        The earliest `startBy` or `finishBy` of the job's alert rules that the run has
        not met.
      required:
      - event
      - at
      - missed
      properties:
        event:
          $ref: "#/components/schemas/AlertEvent"
        at:
          type: string
          format: date-time
          description: On the job's clock.
        missed:
          type: boolean
    RunError:
      type: object
      description: A failure, as users see it.
      required:
      - code
      - message
      - hint
      properties:
        code:
          $ref: "#/components/schemas/ErrorCode"
        message:
          type: string
          description: >-
            What happened, naming the file and the key concerned. Text from records is
            hidden from viewers.
        hint:
          type: string
          description: What to do about it.
        hostKey:
          type: string
          description: "Where an SFTP server's key was refused: that key's fingerprint."
    RunFile:
      type: object
      description: A file that a run read, skipped, wrote or removed.
      required:
      - path
      - state
      - recordsRead
      - recordsDirty
      properties:
        path:
          type: string
          description: From the data source's `rootPath`; an archive's entry is `archive!entry`.
        state:
          $ref: "#/components/schemas/FileState"
        size:
          type:
          - integer
          - "null"
          format: int64
          minimum: 0
        bytesDone:
          type:
          - integer
          - "null"
          format: int64
          description: "Of a `listed` file whose reading has begun: how many bytes of `size` are done."
          minimum: 0
        recordsRead:
          type: integer
          format: int64
          minimum: 0
        recordsDirty:
          type: integer
          format: int64
          minimum: 0
        note:
          type:
          - string
          - "null"
          description: Why it was skipped or failed, or where it was moved.
        refusal:
          oneOf:
          - $ref: "#/components/schemas/ErrorCode"
            description: "`alreadyLoaded`, `fileRevised` or `duplicateFile`, if the file was refused as one that was seen before."
          - type: "null"
        headerText:
          type:
          - string
          - "null"
          description: The title and header lines that were dropped, cut at 1 KiB. Hidden from viewers.
        footerText:
          type:
          - string
          - "null"
          description: The footer that was dropped, cut at 1 KiB. Hidden from viewers.
    RunFileList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/RunFile"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    RunGroup:
      type: object
      required:
      - count
      - jobs
      - runs
      properties:
        count:
          type: integer
          format: int64
          minimum: 0
        jobs:
          type: integer
          format: int64
          description: How many jobs `GET /attention` lists for this concern.
          minimum: 0
        runs:
          type: array
          items:
            $ref: "#/components/schemas/Run"
          description: The newest 50.
    RunList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/Run"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    RunMode:
      type: object
      description: >-
        What one run does with files that have been loaded before, whatever its job
        says.
      properties:
        onlyNew:
          type: boolean
          description: It skips them, as with `reader.onlyNew`.
          default: false
        reload:
          type: boolean
          description: It loads them again.
          default: false
    RunState:
      type: string
      enum:
      - queued
      - waiting
      - running
      - succeeded
      - failed
      - cancelled
      - skipped
    SampleLine:
      type: object
      description: One record of a fixed-width file.
      required:
      - text
      - bytes
      properties:
        text:
          type: string
        bytes:
          type: array
          items:
            type: integer
            format: int32
            minimum: 0
          description: The bytes that each of its characters takes in the file.
    SavedDataSource:
      type: object
      description: >-
        A data source without its secrets, and with read-only keys that a replace
        ignores.
      required:
      - name
      - type
      - secretsSet
      properties:
        name:
          type: string
          description: 1 to 100 Chinese or Latin letters, digits or `_`.
        description:
          type:
          - string
          - "null"
          description: Up to 200 characters.
        type:
          $ref: "#/components/schemas/SourceType"
          description: The protocol or database.
        host:
          type:
          - string
          - "null"
          description: The server's name or address.
        port:
          type:
          - integer
          - "null"
          format: int32
          description: By default 21 (990 with implicit TLS), 22, 5432 or 3306.
          minimum: 0
        username:
          type:
          - string
          - "null"
          description: The account to log in as. FTP logs in as `anonymous` without one.
        password:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: The account's password.
          - type: "null"
        rootPath:
          type:
          - string
          - "null"
          description: "File sources: the folder that job paths start from and can't leave. By default `/`."
        mode:
          oneOf:
          - $ref: "#/components/schemas/FtpMode"
            description: "FTP and FTPS: who opens the data connection. By default `passive`."
          - type: "null"
        tls:
          oneOf:
          - $ref: "#/components/schemas/FtpsTls"
            description: "FTPS: when TLS begins. By default `explicit`."
          - type: "null"
        caCertificate:
          type:
          - string
          - "null"
          description: "FTPS, S3 and databases: certificates (PEM) to trust for this server."
        certificateFingerprint:
          type:
          - string
          - "null"
          description: "FTPS: trust exactly the certificate with this fingerprint (`SHA256:…`), even an expired or old-style one."
        clientCertificate:
          type:
          - string
          - "null"
          description: "FTPS: the certificate (PEM) to show to a server that asks for one."
        clientKey:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: "FTPS: the private key (PEM) of `clientCertificate`."
          - type: "null"
        privateKey:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: "SFTP: the private key's text."
          - type: "null"
        passphrase:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: "SFTP: the private key's passphrase."
          - type: "null"
        hostKey:
          oneOf:
          - $ref: "#/components/schemas/Strings"
            description: "SFTP: the server's accepted fingerprints (`SHA256:…`). With none, the key seen first is remembered."
          - type: "null"
        legacyAlgorithms:
          type:
          - boolean
          - "null"
          description: "SFTP: also offer old algorithms (SHA-1, CBC), for servers that have no others."
        fileNameEncoding:
          oneOf:
          - $ref: "#/components/schemas/Encoding"
            description: "FTP, FTPS and SFTP: how the server spells file names and, on FTP, the login. By default `utf-8`."
          - type: "null"
        timeout:
          oneOf:
          - $ref: "#/components/schemas/Span"
            description: >-
              How long a file server may make no progress, or a database take to answer a
              login. By default `60s`.
          - type: "null"
        maxConnections:
          type:
          - integer
          - "null"
          format: int32
          description: "FTP, FTPS and SFTP: the most connections that one process opens, over all its runs."
          minimum: 0
        readOnce:
          type:
          - boolean
          - "null"
          description: "FTP, FTPS and SFTP: the server removes a file once it is downloaded, so a copy is kept until it has landed."
        proxy:
          oneOf:
          - $ref: "#/components/schemas/Proxy"
            description: "FTP, FTPS, SFTP and S3: the proxy that every connection goes through."
          - type: "null"
        jumpHost:
          oneOf:
          - $ref: "#/components/schemas/JumpHost"
            description: "SFTP, PostgreSQL and MySQL: the SSH server through which this one is reached."
          - type: "null"
        bucket:
          type:
          - string
          - "null"
          description: "S3: the bucket's name."
        endpoint:
          type:
          - string
          - "null"
          description: "S3: the store's address, such as `https://oss-cn-hangzhou.aliyuncs.com`. By default Amazon's for `region`."
        region:
          type:
          - string
          - "null"
          description: "S3: the bucket's region. By default `us-east-1`."
        accessKeyId:
          type:
          - string
          - "null"
          description: "S3: the access key's id. Without one, requests are anonymous."
        secretAccessKey:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: "S3: the access key's secret."
          - type: "null"
        sessionToken:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: "S3: the token that goes with temporary keys."
          - type: "null"
        virtualHosted:
          type:
          - boolean
          - "null"
          description: "S3: put the bucket in the host name, as OSS and COS need. By default only without an `endpoint`."
        database:
          type:
          - string
          - "null"
          description: "PostgreSQL and MySQL: the database's name."
        sslMode:
          oneOf:
          - $ref: "#/components/schemas/SslMode"
            description: "PostgreSQL and MySQL: whether to use TLS, and what to verify. By default `prefer`."
          - type: "null"
        path:
          type:
          - string
          - "null"
          description: "SQLite: the database file, which is created if it is missing."
        seenHostKey:
          type:
          - string
          - "null"
          description: "SFTP: the fingerprint that the server showed first. It is the accepted one while there is no `hostKey`."
        lockedUntil:
          type:
          - string
          - "null"
          format: date-time
          description: "After a refused login: until when runs fail without connecting."
        secretsSet:
          type: array
          items:
            type: string
          description: >-
            The secrets that are stored, such as `password`. Dots join the keys of a nested
            one.
      additionalProperties: false
    SavedJob:
      type: object
      description: A job without its secrets, and with read-only keys that a replace ignores.
      required:
      - name
      - reader
      - writer
      - paused
      - secretsSet
      - overdue
      - followedBy
      properties:
        name:
          type: string
          description: 1 to 100 Chinese or Latin letters, digits, `_` or `-`.
        description:
          type:
          - string
          - "null"
          description: Up to 200 characters.
        tags:
          type: array
          items:
            type: string
          description: Labels that lists of jobs and runs can be filtered by.
        renamedFrom:
          type:
          - string
          - "null"
          description: >-
            The job's former name. If the daemon has a job of that name, it is renamed, and
            keeps its runs and its ledger.
        timezone:
          type:
          - string
          - "null"
          description: >-
            The IANA time zone of the schedule and of dates. By default the machine's,
            written in when the job is saved.
          examples:
          - Asia/Shanghai
        dataDateOffset:
          $ref: "#/components/schemas/DataDateOffset"
          description: |-
            Days from a run's scheduled day to its data date: with -1, today's run loads yesterday's data. With
            `previousWorkingDay`, Monday's run loads Friday's, by `schedule.calendar` if there is one.
          default: -1
        reader:
          $ref: "#/components/schemas/Reader"
          description: Which files or rows are read, and how.
        writer:
          $ref: "#/components/schemas/Writer"
          description: The table or file that the records go to.
        mapping:
          oneOf:
          - $ref: "#/components/schemas/Mapping"
            description: >-
              How columns find their place in the target. By default `byName`, or
              `byPosition` for columns without names.
          - type: "null"
        limits:
          $ref: "#/components/schemas/Limits"
          description: Parallelism, rate limits and the tolerance for dirty records.
        schedule:
          $ref: "#/components/schemas/Schedule"
          description: When the daemon runs the job. By default only when asked to.
        after:
          type: array
          items:
            type: string
          description: >-
            A run waits until these jobs have succeeded for its data date. With a manual
            schedule, their success starts it.
        afterTimeout:
          oneOf:
          - $ref: "#/components/schemas/Span"
            description: >-
              How long a run waits for them before it fails with `dependency`. By default
              `24h`.
          - type: "null"
        expect:
          oneOf:
          - $ref: "#/components/schemas/Expect"
            description: When deliveries are due, and how large they should be.
          - type: "null"
        retry:
          oneOf:
          - $ref: "#/components/schemas/Retry"
            description: >-
              Without it the daemon makes 3 attempts, a minute apart, and `longshore run`
              makes one.
          - type: "null"
        maxActiveRuns:
          type: integer
          format: int32
          description: How many of this job's runs may go at once.
          default: 1
          minimum: 0
        workerGroup:
          type:
          - string
          - "null"
          description: |-
            With Temporal: the workers that reach this job's servers, by the name in `longshore worker --group`. By
            default `default`.
        alerts:
          type: array
          items:
            $ref: "#/components/schemas/AlertRule"
          description: Who is told what, and how.
        paused:
          type: boolean
        nextRunAt:
          type:
          - string
          - "null"
          format: date-time
        lastRun:
          oneOf:
          - $ref: "#/components/schemas/Run"
          - type: "null"
        secretsSet:
          type: array
          items:
            type: string
          description: "The secrets that are stored: `archivePassword`, and any other by its keys, joined with dots."
        lastDeliveryAt:
          type:
          - string
          - "null"
          format: date-time
          description: When a run last landed something. A run that found nothing is no delivery.
        nextDeliveryBy:
          type:
          - string
          - "null"
          format: date-time
          description: The next deadline of `expect`.
        overdue:
          type: boolean
          description: An expected delivery is missing.
        overdueSince:
          type:
          - string
          - "null"
          format: date-time
          description: The first deadline that has been missed since the last delivery.
        followedBy:
          type: array
          items:
            type: string
          description: The jobs that name it in `after`.
        project:
          type:
          - string
          - "null"
          description: The project of the `apply` that may prune it.
        warnings:
          type: array
          items:
            $ref: "#/components/schemas/Violation"
          description: "Only in the reply to a save: what didn't stop it, but needs attention."
      additionalProperties: false
    SavedUser:
      allOf:
      - $ref: "#/components/schemas/User"
      - type: object
        properties:
          passwordIsConfigured:
            type: boolean
            description: The daemon's `admin_password` replaces this user's password at every start.
      description: A user, with a read-only key that a replace ignores.
    Schedule:
      oneOf:
      - type: object
        description: >-
          Only when asked to, or when the jobs in `after` have succeeded. Its `calendar`
          is for `previousWorkingDay`.
        required:
        - type
        properties:
          calendar:
            type:
            - string
            - "null"
          type:
            type: string
            enum:
            - manual
      - type: object
        description: At one time, which must still lie ahead when it is set.
        required:
        - at
        - type
        properties:
          at:
            $ref: "#/components/schemas/LocalTime"
          missed:
            oneOf:
            - $ref: "#/components/schemas/Missed"
            - type: "null"
          type:
            type: string
            enum:
            - once
      - type: object
        description: >-
          Every so many minutes from midnight, optionally `between` two times of day,
          ends included.
        required:
        - type
        properties:
          every:
            type:
            - integer
            - "null"
            format: int32
            minimum: 0
          between:
            type:
            - array
            - "null"
            items:
              $ref: "#/components/schemas/TimeOfDay"
          missed:
            oneOf:
            - $ref: "#/components/schemas/Missed"
            - type: "null"
          calendar:
            type:
            - string
            - "null"
          onHoliday:
            oneOf:
            - $ref: "#/components/schemas/OnHoliday"
            - type: "null"
          dataDates:
            oneOf:
            - $ref: "#/components/schemas/DataDates"
            - type: "null"
          type:
            type: string
            enum:
            - minutely
      - type: object
        description: Every so many hours from midnight, at a `minute` past the hour.
        required:
        - type
        properties:
          every:
            type:
            - integer
            - "null"
            format: int32
            minimum: 0
          minute:
            type:
            - integer
            - "null"
            format: int32
            minimum: 0
          between:
            type:
            - array
            - "null"
            items:
              $ref: "#/components/schemas/TimeOfDay"
          missed:
            oneOf:
            - $ref: "#/components/schemas/Missed"
            - type: "null"
          calendar:
            type:
            - string
            - "null"
          onHoliday:
            oneOf:
            - $ref: "#/components/schemas/OnHoliday"
            - type: "null"
          dataDates:
            oneOf:
            - $ref: "#/components/schemas/DataDates"
            - type: "null"
          type:
            type: string
            enum:
            - hourly
      - type: object
        description: Every day.
        required:
        - at
        - type
        properties:
          at:
            $ref: "#/components/schemas/TimeOfDay"
          missed:
            oneOf:
            - $ref: "#/components/schemas/Missed"
            - type: "null"
          calendar:
            type:
            - string
            - "null"
          onHoliday:
            oneOf:
            - $ref: "#/components/schemas/OnHoliday"
            - type: "null"
          dataDates:
            oneOf:
            - $ref: "#/components/schemas/DataDates"
            - type: "null"
          type:
            type: string
            enum:
            - daily
      - type: object
        description: On these days of the week.
        required:
        - days
        - at
        - type
        properties:
          days:
            type: array
            items:
              $ref: "#/components/schemas/Weekday"
          at:
            $ref: "#/components/schemas/TimeOfDay"
          missed:
            oneOf:
            - $ref: "#/components/schemas/Missed"
            - type: "null"
          calendar:
            type:
            - string
            - "null"
          onHoliday:
            oneOf:
            - $ref: "#/components/schemas/OnHoliday"
            - type: "null"
          dataDates:
            oneOf:
            - $ref: "#/components/schemas/DataDates"
            - type: "null"
          type:
            type: string
            enum:
            - weekly
      - type: object
        description: |-
          On these `days` or `workingDays` of the month, where -1 is the last working day. A day that a month lacks
          means its last.
        required:
        - at
        - type
        properties:
          days:
            type: array
            items:
              $ref: "#/components/schemas/MonthDay"
          workingDays:
            type: array
            items:
              type: integer
              format: int32
          at:
            $ref: "#/components/schemas/TimeOfDay"
          missed:
            oneOf:
            - $ref: "#/components/schemas/Missed"
            - type: "null"
          calendar:
            type:
            - string
            - "null"
          onHoliday:
            oneOf:
            - $ref: "#/components/schemas/OnHoliday"
            - type: "null"
          dataDates:
            oneOf:
            - $ref: "#/components/schemas/DataDates"
            - type: "null"
          type:
            type: string
            enum:
            - monthly
      - type: object
        description: >-
          Five fields, or six with seconds first. Day of month and weekday combine with
          OR.
        required:
        - expression
        - type
        properties:
          expression:
            type: string
          missed:
            oneOf:
            - $ref: "#/components/schemas/Missed"
            - type: "null"
          calendar:
            type:
            - string
            - "null"
          onHoliday:
            oneOf:
            - $ref: "#/components/schemas/OnHoliday"
            - type: "null"
          dataDates:
            oneOf:
            - $ref: "#/components/schemas/DataDates"
            - type: "null"
          type:
            type: string
            enum:
            - cron
      description: When the daemon runs a job, in the job's time zone.
    SchedulePreview:
      type: object
      required:
      - times
      - dataDates
      properties:
        times:
          type: array
          items:
            type: string
            format: date-time
        dataDates:
          type: array
          items:
            type: array
            items:
              type: string
              format: date
          description: For each time, the data dates that it loads.
    SchedulePreviewRequest:
      type: object
      required:
      - schedule
      properties:
        schedule:
          $ref: "#/components/schemas/Schedule"
        dataDateOffset:
          oneOf:
          - $ref: "#/components/schemas/DataDateOffset"
            description: As in a job. By default -1.
          - type: "null"
        timezone:
          type:
          - string
          - "null"
          description: By default the machine's.
        after:
          type:
          - string
          - "null"
          format: date-time
          description: By default now.
        count:
          type:
          - integer
          - "null"
          description: By default 5.
          maximum: 1000
          minimum: 1
      additionalProperties: false
    Secret:
      type: string
      format: password
      description: A password or key. It is never returned, logged or exported.
    SecretList:
      oneOf:
      - $ref: "#/components/schemas/Secret"
      - type: array
        items:
          $ref: "#/components/schemas/Secret"
      description: One secret, or a list of them.
    Sheet:
      oneOf:
      - type: integer
        minimum: 0
      - type: string
      description: "The sheets of a workbook to read: a position from 0, a name, or a pattern with `*` and `?`."
    SourceType:
      type: string
      enum:
      - ftp
      - ftps
      - sftp
      - s3
      - local
      - postgres
      - mysql
      - sqlite
    Span:
      type: string
      description: A duration, such as `500ms`, `30s`, `5m` or `2h`.
      examples:
      - 30s
    SslMode:
      type: string
      description: The values of libpq's `sslmode`.
      enum:
      - disable
      - allow
      - prefer
      - require
      - verify-ca
      - verify-full
    Strings:
      oneOf:
      - type: string
      - type: array
        items:
          type: string
      description: One string, or a list.
    SuccessMarker:
      type: object
      description: >-
        A file whose presence says that a delivery is whole. It has either `path` or
        `perFile`.
      properties:
        path:
          type: string
          description: The one marker of all the files.
          default: ""
        perFile:
          type:
          - string
          - "null"
          description: >-
            The name of each file's own marker, such as `{file}.ok`. `{stem}` is the file's
            name without its extension.
          default: null
        timeoutMs:
          type: integer
          format: int64
          description: The longest that one check may take, in milliseconds.
          default: 60000
          minimum: 0
        retries:
          type: integer
          format: int32
          description: Checks after the first, at most 1,440.
          default: 60
          minimum: 0
        interval:
          $ref: "#/components/schemas/Span"
          description: The wait between checks.
          default: 1m
      additionalProperties: false
    TableColumn:
      type: object
      required:
      - name
      - sqlType
      - nullable
      properties:
        name:
          type: string
        sqlType:
          type: string
        nullable:
          type: boolean
    TableDescription:
      type: object
      required:
      - exists
      - columns
      properties:
        exists:
          type: boolean
        columns:
          type: array
          items:
            $ref: "#/components/schemas/TargetColumn"
          description: Those that a job can write.
    TableInfo:
      type: object
      description: A table, as browsing a data source shows it.
      required:
      - name
      - columns
      properties:
        name:
          type: string
          description: As a writer's `table` names it.
        columns:
          type: array
          items:
            $ref: "#/components/schemas/TableColumn"
    TableList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/TableInfo"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    TableRequest:
      type: object
      required:
      - dataSource
      - table
      properties:
        dataSource:
          type: string
        table:
          type: string
          description: As in a writer. It may hold dates.
        dataDate:
          type:
          - string
          - "null"
          format: date
          description: By default yesterday.
        timezone:
          type:
          - string
          - "null"
          description: By default the machine's.
        dataDateOffset:
          oneOf:
          - $ref: "#/components/schemas/DataDateOffset"
            description: As in a job. By default -1.
          - type: "null"
        calendar:
          type:
          - string
          - "null"
          description: The calendar for `previousWorkingDay`.
      additionalProperties: false
    TableWriteMode:
      type: string
      enum:
      - append
      - overwrite
      - upsert
    TableWriter:
      type: object
      description: Writes to a table in PostgreSQL, MySQL, MariaDB or SQLite.
      required:
      - dataSource
      - table
      properties:
        dataSource:
          type: string
          description: The name of a `postgres`, `mysql` or `sqlite` data source.
          default: ""
        table:
          type: string
          description: "`name` or `schema.name`, in the letter case that the database has."
          default: ""
        writeMode:
          $ref: "#/components/schemas/TableWriteMode"
          description: "`overwrite` replaces all rows; `upsert` replaces those with the same `keys`."
          default: append
        keys:
          type: array
          items:
            type: string
          description: |-
            The columns of a unique index, for `upsert`; the primary key, for `createTable`. `["*"]` upserts on the table's
            own keys.
          default: []
        replaceRows:
          type: boolean
          description: "MySQL, with `keys: [\"*\"]`: delete the rows that a record collides with, as `REPLACE` does."
          default: false
        keepRows:
          type: boolean
          description: "MySQL, with `keys: [\"*\"]`: leave a row that a record collides with as it is, as `INSERT IGNORE` does."
          default: false
        createTable:
          type: boolean
          description: Create a missing table from the columns.
          default: false
        setupSql:
          type: array
          items:
            type: string
          description: Statements run before the load's transaction, such as adding a partition.
          default: []
        preSql:
          type: array
          items:
            type: string
          description: Statements run inside the load's transaction, before its rows.
          default: []
        postSql:
          type: array
          items:
            type: string
          description: Statements run inside the load's transaction, after its rows.
          default: []
        allowRounding:
          type: boolean
          description: >-
            When false, a value that would lose decimals or its time of day in its column
            is dirty.
          default: false
        decodeHex:
          type: boolean
          description: >-
            Whether text that goes to a binary column is read as hexadecimal digits,
            perhaps after `\x` or `0x`.
          default: false
        commit:
          $ref: "#/components/schemas/CommitScope"
          description: "What lands whole or not at all: the `run`, or each `file`."
          default: run
        receipts:
          type: boolean
          description: Keep `longshore_receipts` in the target, which resolves a commit in doubt.
          default: true
      additionalProperties: false
    TargetColumn:
      type: object
      description: A column of the table that a job writes to.
      required:
      - name
      - sqlType
      - required
      properties:
        name:
          type: string
        sqlType:
          type: string
        type:
          oneOf:
          - $ref: "#/components/schemas/ColumnType"
            description: The reader's type for its values, if one suits them all.
          - type: "null"
        required:
          type: boolean
          description: "Whether a new row can't leave it out: it takes no null, and no default or trigger fills it."
    TextReaderConfig:
      type: object
      description: Options of the text reader, which splits each line at every delimiter.
      properties:
        skipEmptyRecords:
          type: boolean
          description: Skip records whose fields are all unquoted and blank.
          default: true
        trimWhitespace:
          type: boolean
          description: Drop spaces and tabs around fields.
          default: false
        useTextQualifier:
          type: boolean
          description: Strip `textQualifier` from a field that both starts and ends with it.
          default: false
        textQualifier:
          $ref: "#/components/schemas/Delimiter"
          description: Any string.
          default: "\""
        caseSensitive:
          type: boolean
          description: When false, the qualifier matches in either case.
          default: true
      additionalProperties: false
    TimeOfDay:
      type: string
      description: A time of day, `HH:mm` or `HH:mm:ss`.
      examples:
      - 02:30
    Token:
      type: object
      description: An API token, without its text. It acts with the role of its user.
      required:
      - id
      - name
      - user
      - createdAt
      properties:
        id:
          type: string
        name:
          type: string
          description: What it is for.
        user:
          type: string
        createdAt:
          type: string
          format: date-time
        expiresAt:
          type:
          - string
          - "null"
          format: date-time
    TokenList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/Token"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    TokenRequest:
      type: object
      properties:
        name:
          type: string
          description: What it is for, in up to 100 characters.
        user:
          type:
          - string
          - "null"
          description: Whose role it has. By default the caller's.
        expiresIn:
          oneOf:
          - $ref: "#/components/schemas/Span"
            description: By default it never expires.
          - type: "null"
      additionalProperties: false
    Trigger:
      type: string
      enum:
      - schedule
      - manual
      - backfill
      - dependency
      - replay
    UnreadCount:
      type: object
      required:
      - unread
      properties:
        unread:
          type: integer
          format: int64
          minimum: 0
    UploadMethod:
      oneOf:
      - type: string
        enum:
        - rename
      - type: string
        enum:
        - direct
      - type: object
        description: Write under a name with this ending, such as `.part`, and then rename.
        required:
        - tempSuffix
        properties:
          tempSuffix:
            type: string
            description: Write under a name with this ending, such as `.part`, and then rename.
      - type: object
        description: Write in this folder, and then move.
        required:
        - tempFolder
        properties:
          tempFolder:
            type: string
            description: Write in this folder, and then move.
      description: |-
        `rename` writes under a name that starts with a dot. `direct` builds the file on this machine, and sends it once
        under its final name.
    User:
      type: object
      required:
      - name
      - role
      properties:
        name:
          type: string
        email:
          type:
          - string
          - "null"
          description: Where the channel `email` reaches this user.
        role:
          $ref: "#/components/schemas/Role"
        language:
          $ref: "#/components/schemas/Language"
          description: Of this user's alerts. Until one is chosen, they are in English.
    UserList:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: "#/components/schemas/SavedUser"
        nextCursor:
          type:
          - string
          - "null"
          description: Pass it as `cursor` to get the next page. Null on the last one.
    UserRequest:
      type: object
      required:
      - name
      - role
      properties:
        name:
          type: string
          description: 1 to 100 letters, digits, `_`, `-`, `.` or `@`, starting with a letter or digit.
        email:
          type:
          - string
          - "null"
        role:
          $ref: "#/components/schemas/Role"
        language:
          oneOf:
          - $ref: "#/components/schemas/Language"
            description: Of the user's alerts.
          - type: "null"
        password:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: >-
              At least 8 characters. Without one the user can't log in, but can have tokens
              and get alerts.
          - type: "null"
      additionalProperties: false
    Violation:
      type: object
      description: One thing that is wrong with an object.
      required:
      - pointer
      - detail
      properties:
        pointer:
          type: string
          description: The JSON pointer of the key at fault.
        detail:
          type: string
    WaitFor:
      type: object
      description: A query that says when the rows are ready. It is a database's success marker.
      required:
      - query
      properties:
        query:
          type: string
          description: The rows are read once this returns a row. It may hold dates.
          default: ""
        retries:
          type: integer
          format: int32
          description: Checks after the first, at most 1,440.
          default: 60
          minimum: 0
        interval:
          $ref: "#/components/schemas/Span"
          description: The wait between checks.
          default: 1m
        timeout:
          $ref: "#/components/schemas/Span"
          description: The longest that one check may take.
          default: 5m
      additionalProperties: false
    WaitsFor:
      oneOf:
      - type: object
        description: Another run of its job must end first.
        required:
        - runId
        - kind
        properties:
          runId:
            type: string
          kind:
            type: string
            enum:
            - run
      - type: object
        description: >-
          Nothing of its job holds it back, so it starts when the daemon has room for
          another run.
        required:
        - kind
        properties:
          kind:
            type: string
            enum:
            - slot
      - type: object
        description: These jobs in `after` have yet to succeed for its data date.
        required:
        - jobs
        - kind
        properties:
          jobs:
            type: array
            items:
              type: string
          kind:
            type: string
            enum:
            - jobs
      - type: object
        description: Its data source has no free connection, or is slow to give a new one.
        required:
        - dataSource
        - kind
        properties:
          dataSource:
            type: string
          kind:
            type: string
            enum:
            - connection
      - type: object
        description: Its data source has stopped answering or sending.
        required:
        - dataSource
        - kind
        properties:
          dataSource:
            type: string
          kind:
            type: string
            enum:
            - data
      - type: object
        description: Its target has not let the load begin, as when another load holds a lock there.
        required:
        - dataSource
        - kind
        properties:
          dataSource:
            type: string
          kind:
            type: string
            enum:
            - target
      - type: object
        description: Other runs have reserved the memory budget.
        required:
        - kind
        properties:
          kind:
            type: string
            enum:
            - memory
      - type: object
        description: It is queued behind other runs of its data source, which are stalled.
        required:
        - dataSource
        - kind
        properties:
          dataSource:
            type: string
          kind:
            type: string
            enum:
            - stalledRuns
      description: Why a run has not started, or why one that has is getting no further.
    Weekday:
      type: string
      enum:
      - mon
      - tue
      - wed
      - thu
      - fri
      - sat
      - sun
    WidthUnit:
      type: string
      description: What the widths of fixed-width fields count.
      enum:
      - bytes
      - characters
    Writer:
      oneOf:
      - $ref: "#/components/schemas/TableWriter"
      - $ref: "#/components/schemas/FileWriter"
      description: "Where records go: a `table`, or the file at a `path`."
    WriterFormat:
      type: string
      description: |-
        `auto` goes by the extension, and else is `csv`. `txt` is accepted for `text`. `zip` means `csv` with
        `compress: "zip"`.
      enum:
      - auto
      - csv
      - text
      - zip
      - fixed
      - jsonl
      - json
      - excel
      - parquet
    WriterPgp:
      type: object
      description: >-
        Encrypts the file, and perhaps signs it. Keys are armoured text, as in
        `${file:bank.asc}`.
      properties:
        recipients:
          oneOf:
          - $ref: "#/components/schemas/Strings"
            description: The public keys of those who may read the file.
          - type: "null"
          default: null
        privateKey:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: Our private key, to sign with.
          - type: "null"
          default: null
        passphrase:
          oneOf:
          - $ref: "#/components/schemas/Secret"
            description: >-
              What unlocks `privateKey`. Without one, a passphrase that the file is encrypted
              to.
          - type: "null"
          default: null
        armor:
          type:
          - boolean
          - "null"
          description: Write text, not binary. By default only if the name ends in `.asc`.
          default: null
      additionalProperties: false
  responses:
    BadRequest:
      description: The body is not JSON, or a parameter can't be read.
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
    Conflict:
      description: The name is taken, or the present state doesn't allow this.
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
    Failed:
      description: The state database or the daemon failed.
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
    Forbidden:
      description: The caller may not do this.
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
    Invalid:
      description: The request can't be carried out as it is; `errors` points at each fault.
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
    NotFound:
      description: Nothing has that name.
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
    Stale:
      description: The object has changed since the `ETag` in `If-Match` was read.
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
    TooLarge:
      description: The body is over 2 MiB.
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
    TooManyTries:
      description: Too many attempts; `Retry-After` says how long to wait.
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
    Unauthorized:
      description: The token, session or password is missing or wrong.
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
    Unavailable:
      description: The state database doesn't answer.
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
  securitySchemes:
    session:
      type: apiKey
      in: cookie
      name: longshore_session
      description: >-
        Set by `POST /login`. Methods other than GET also need the header
        `X-Requested-With`.
    token:
      type: http
      scheme: bearer
