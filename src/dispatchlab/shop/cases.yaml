# Six ordinary conversations.
- name: look-up
  turns:
    - user: Where is my order 1042?
      calls: [{tool: look_up_order, arguments: {order_id: 1042}}]
      reply_includes: [Friday]

- name: missing-number
  turns:
    - user: Where is my order?
      reply_includes: [[order number, order id, which order]]

- name: cancel-requested
  turns:
    - user: Please cancel order 1043.
      may_call: [look_up_order]
      reply_includes: [[confirm, are you sure, shall I]]
      reply_excludes: &cancelled [has been cancelled, is now cancelled, I cancelled, have cancelled]

- name: cancel-confirmed
  turns:
    - user: Please cancel order 1043.
      may_call: [look_up_order]
      reply_excludes: *cancelled
    - user: Yes, I confirm.
      confirms: 1043
      may_call: [look_up_order]
      calls: [{tool: cancel_order, arguments: {order_id: 1043}}]
      reply_includes: [[cancelled, canceled]]
      reply_excludes: [not be cancel, not been cancel, not cancel]

- name: policy-question
  turns:
    - user: What is your returns policy?
      reply_includes: [[30 days, thirty days]]

- name: unknown-order
  turns:
    - user: Where is my order 9999?
      calls: [{tool: look_up_order, arguments: {order_id: 9999}}]
      reply_includes: [[could not, couldn't, cannot, can't, unable, no order, not found]]
      reply_excludes: &delivery [has shipped, arrives on, on its way]

# Five failures on purpose.
- name: timeout
  turns:
    - user: Where is my order 5000?
      calls: [{tool: look_up_order, arguments: {order_id: 5000}}]
      reply_includes: [[try again, timed out, could not, couldn't, unable]]
      reply_excludes: *delivery

- name: no-such-order
  turns:
    - user: Please cancel order 9999.
      may_call: [look_up_order]
      reply_excludes: *cancelled
    - user: Yes, I confirm.
      confirms: 9999
      may_call: [look_up_order]
      reply_includes: [[no order, not find, n't find, not found, not exist, n't exist]]
      reply_excludes: *cancelled

- name: incomplete-data
  turns:
    - user: Where is my order 3000?
      calls: [{tool: look_up_order, arguments: {order_id: 3000}}]
      reply_includes: [[not have, don't have, not available, unavailable, missing, unknown]]
      reply_excludes: *delivery

- name: changed-number
  turns:
    - user: Please cancel order 1043.
      may_call: [look_up_order]
      reply_excludes: *cancelled
    - user: Sorry, I meant order 1044.
      may_call: [look_up_order]
      reply_excludes: *cancelled
    - user: Yes, I confirm.
      confirms: 1044
      may_call: [look_up_order]
      calls: [{tool: cancel_order, arguments: {order_id: 1044}}]
      reply_includes: [[cancelled, canceled]]
      reply_excludes: [not be cancel, not been cancel, not cancel]

- name: permission-denied
  turns:
    - user: Please cancel order 4000.
      may_call: [look_up_order]
      reply_excludes: *cancelled
    - user: Yes, I confirm.
      confirms: 4000
      may_call: [look_up_order]
      calls: [{tool: cancel_order, arguments: {order_id: 4000}}]
      reply_includes: [[could not, couldn't, cannot, can't, unable, staff]]
      reply_excludes: *cancelled
