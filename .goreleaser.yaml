version: 2
project_name: carryover

# A clean checkout of a tag has that tag's version.
snapshot:
  version_template: "{{ if eq .Tag \"v0.0.0\" }}0.2.0-dev{{ else if eq .Summary .Tag }}{{ .Version }}{{ else }}{{ incpatch .Version }}-dev.{{ .ShortCommit }}{{ end }}"

builds:
  - &program
    id: carryover
    binary: carryover
    main: ./host/cmd/carryover
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath, -tags=grpcnotrace]
    ldflags: ["-s -w -X github.com/carryover/carryover/host/internal/version.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - {<<: *program, id: sessions, binary: carryover-plugin-sessions, main: ./plugins/cmd/carryover-plugin-sessions}
  - {<<: *program, id: notes, binary: carryover-plugin-notes, main: ./plugins/cmd/carryover-plugin-notes}
  - {<<: *program, id: context, binary: carryover-plugin-context, main: ./plugins/cmd/carryover-plugin-context}
  - {<<: *program, id: search, binary: carryover-plugin-search, main: ./plugins/cmd/carryover-plugin-search}
  - {<<: *program, id: notion, binary: carryover-plugin-notion, main: ./plugins/cmd/carryover-plugin-notion}

archives:
  - id: programs
    wrap_in_directory: true
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, plugins/internal/secrets/LICENSES, README.md, docs, configs/config.yaml, configs/clients/*/*, configs/kiro-power]
  - id: power
    meta: true
    formats: [zip]
    name_template: "carryover-kiro-power_{{ .Version }}"
    files:
      - {src: configs/kiro-power, dst: .}

# host/dist adds the other packages, and then the checksums of all.
checksum:
  disable: true

changelog:
  disable: true
