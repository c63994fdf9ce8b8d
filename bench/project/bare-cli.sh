#!/bin/sh
# Claude Code on one stdio server, with a home of its own, as a user would wrap it for another tool.
HOME=$(mktemp -d "$HOME/XXXXXX") ENABLE_TOOL_SEARCH=false CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 \
  exec node_modules/@anthropic-ai/claude-code/bin/claude.exe -p "$1" --model claude-sonnet-4-6 --no-session-persistence \
  --strict-mcp-config --mcp-config "$MCP_CONFIG" --tools '' --allowed-tools mcp__server </dev/null
