name: instant
arms: { baseline: {} }
tasks:
  - { id: total, prompt: Save the total of order 7 in answer.json., calls: [{ tool: get_order }], contains: "42" }
