# Carryover's settings, each at its default. Copy what you need to
# ~/.carryover/config.yaml; `carryover config` shows what is in force.

log_level: warn     # trace, debug, info, warn, error or off
transcripts: true   # false: no plugin reads a client's logs
idle_timeout: 5m    # an unused plugin stops after this long
plugin_dirs: []     # further folders of plugins, as absolute paths

# Every plugin also takes `enabled: false`, and a `timeout` such as 2m.
plugins:
  sessions:
    commit: all     # own: only the files that Carryover wrote; none: no commit
    store: workspace   # home: no record goes in the workspace
    views: [summary, context, decisions, roadmap]   # the shared profile has [rules, roadmap]
    context_files: [CLAUDE.md, GEMINI.md, AGENTS.md, .cursor/context.md]
    # create_files: [CLAUDE.md]   # the missing ones that the rules view creates

  notes:
    dir: notes      # in the workspace, or a vault such as ~/Documents/Vault
    # read_only: true
    # exclude: [Journal]  # folders that are not listed, read, searched or written

  context:
    dir: context-summaries
    # limit: 200000 # the window in tokens, where the transcript names none
    warning: 60     # percentages of the window
    critical: 90

  search:
    keep_conversations: true  # redacted copies of your sessions, in ~/.carryover alone

  notion:
    # token: YOUR_TOKEN
    # page_id: THE_PAGE_ID_OR_LINK           # append to this page, or else
    # database_id: THE_DATABASE_ID_OR_LINK   # add a page to this database
    project: Development
    # columns: {author: Owner, date: Day}    # other names for a database's columns
    via: api        # mcp tries Notion's MCP server first
    mcp_command: [docker, run, --rm, -i, -e, NOTION_TOKEN, -e, BASE_URL, mcp/notion]
    base_url: https://api.notion.com

# Your own settings for one project and the folders in it. They beat its .carryover.yaml.
# workspaces:
#   - path: ~/code/shop
#     plugins:
#       sessions: {commit: own}
#       notion: {project: Shop}
