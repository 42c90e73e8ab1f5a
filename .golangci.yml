version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gochecknoinits
    - gocognit
    - misspell
    - modernize
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        - (*database/sql.Tx).Rollback
        - (*text/tabwriter.Writer).Flush
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point down; docs/architecture.md draws the layers.
    depguard:
      rules:
        leaves:
          files: ["${base-path}/fault/*.go", "${base-path}/harness/*.go", "${base-path}/memory/*.go", "${base-path}/cascade/*.go", "**/internal/stats/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/reins/reins/internal/stats]
          deny:
            - { pkg: github.com/reins/reins/internal, desc: public leaves import nothing internal but the statistics }
        host:
          files: ["**/internal/host/**", "**/internal/config/**", "**/internal/scope/**", "!$test"]
          deny:
            - { pkg: github.com/reins/reins/internal/govern, desc: imports point down }
            - { pkg: github.com/reins/reins/internal/remember, desc: imports point down }
            - { pkg: github.com/reins/reins/internal/adapter, desc: imports point down }
        govern:
          files: ["**/internal/govern/**", "!$test"]
          deny:
            - { pkg: github.com/reins/reins/internal/remember, desc: "govern, remember and adapter never import each other" }
            - { pkg: github.com/reins/reins/internal/adapter, desc: "govern, remember and adapter never import each other" }
        remember:
          files: ["**/internal/remember/**", "!$test"]
          deny:
            - { pkg: github.com/reins/reins/internal/govern, desc: "govern, remember and adapter never import each other" }
            - { pkg: github.com/reins/reins/internal/adapter, desc: "govern, remember and adapter never import each other" }
        adapter:
          files: ["**/internal/adapter/**", "!$test"]
          deny:
            - { pkg: github.com/reins/reins/internal/govern, desc: "govern, remember and adapter never import each other" }
            - { pkg: github.com/reins/reins/internal/remember, desc: "govern, remember and adapter never import each other" }
        below-engine:
          files: ["**/internal/host/**", "**/internal/config/**", "**/internal/scope/**", "**/internal/govern/**", "**/internal/remember/**", "**/internal/adapter/**", "!$test"]
          deny:
            - { pkg: github.com/reins/reins/internal/engine, desc: imports point down }
        below-app:
          files: ["**/internal/**", "!**/internal/app/**", "!**/internal/surface/**", "!$test"]
          deny:
            - { pkg: github.com/reins/reins$, desc: imports point down }
            - { pkg: github.com/reins/reins/internal/app, desc: imports point down }
        below-surface:
          files: ["**/internal/**", "!**/internal/surface/**", "!**/internal/release/**", "!$test"]
          deny:
            - { pkg: github.com/reins/reins/internal/surface, desc: imports point down }
        stores:
          files: ["!**/internal/store/**", "!**/internal/app/**", "!**/bench/**", "!$test"]
          deny:
            - { pkg: github.com/reins/reins/internal/store, desc: declare the small interface that you need; app supplies the store }
        sql:
          files: ["!**/internal/store/**", "!**/bench/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: no SQL leaves store }
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: _test\.go|internal/store/storetest/
        linters: [gocognit]

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/reins/reins
