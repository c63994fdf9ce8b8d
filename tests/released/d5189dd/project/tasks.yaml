- id: lookup
  prompt: What is the total of the order, in cents?
  contains: '42'
  calls:
    - { tool: orders.get, returns: '42' }
