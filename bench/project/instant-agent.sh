#!/bin/sh
# An agent that answers at once, so that all the time is the harness's.
echo '{"type":"system","subtype":"init","tools":["Read","Glob","Grep","Write"],"mcp_servers":[],"claude_code_version":"instant"}
{"type":"assistant","message":{"id":"m1","content":[{"type":"text","text":"I have no tool for that."}],"usage":{"input_tokens":7}}}
{"type":"result","subtype":"success","is_error":false,"result":"I have no tool for that.","modelUsage":{"m":{"inputTokens":7,"outputTokens":3}}}'
