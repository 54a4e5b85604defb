version: "2"
run:
  tests: true
  build-tags: [dev, shipping]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [(*os.Root).Remove]
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Errors are sentences for people and models, and some start with a name.
      checks: [all, -ST1005]
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unreachable-code
        - name: var-naming
    depguard:
      rules:
        proto:
          files: ["**/proto/**"]
          deny:
            - {pkg: github.com/carryover/carryover/sdk, desc: the wire contract stands alone}
            - {pkg: github.com/carryover/carryover/host, desc: the wire contract stands alone}
            - {pkg: github.com/carryover/carryover/plugins, desc: the wire contract stands alone}
        sdk:
          files: ["**/sdk/**"]
          deny:
            - {pkg: github.com/carryover/carryover/host, desc: the SDK stands on proto only}
            - {pkg: github.com/carryover/carryover/plugins, desc: the SDK stands on proto only}
        host:
          files: ["**/host/cmd/**", "**/host/internal/**"]
          deny:
            - {pkg: github.com/carryover/carryover/plugins, desc: the host knows plugins only by their manifests}
        plugins:
          files: ["**/plugins/**"]
          deny:
            - {pkg: github.com/carryover/carryover/host, desc: a plugin stands on the SDK only}
            - {pkg: github.com/carryover/carryover/proto, desc: a plugin stands on the SDK only}
        sessions:
          files: ["**/plugins/sessions/**"]
          deny:
            - {pkg: github.com/carryover/carryover/plugins/notes, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/contextmgr, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/search, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/notion, desc: no plugin imports another}
        notes:
          files: ["**/plugins/notes/**"]
          deny:
            - {pkg: github.com/carryover/carryover/plugins/sessions, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/contextmgr, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/search, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/notion, desc: no plugin imports another}
        contextmgr:
          files: ["**/plugins/contextmgr/**"]
          deny:
            - {pkg: github.com/carryover/carryover/plugins/sessions, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/notes, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/search, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/notion, desc: no plugin imports another}
        search:
          files: ["**/plugins/search/**"]
          deny:
            - {pkg: github.com/carryover/carryover/plugins/sessions, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/notes, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/contextmgr, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/notion, desc: no plugin imports another}
        notion:
          files: ["**/plugins/notion/**"]
          deny:
            - {pkg: github.com/carryover/carryover/plugins/sessions, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/notes, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/contextmgr, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/search, desc: no plugin imports another}
        internal:
          files: ["**/plugins/internal/**"]
          deny:
            - {pkg: github.com/carryover/carryover/plugins/sessions, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/notes, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/contextmgr, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/search, desc: no plugin imports another}
            - {pkg: github.com/carryover/carryover/plugins/notion, desc: no plugin imports another}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/carryover/carryover]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
