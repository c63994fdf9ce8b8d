name: waiter
server: { command: node, args: [./server.js], data: [] }
tasks:
  - { id: wait, prompt: Wait for 0 ms., calls: [{ tool: wait }], contains: Done }
