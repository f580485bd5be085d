// Runs pipelines of four kinds of task, which pass jobs through queues and take turns.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

class Queue {
  constructor() {
    this.first = null;
    this.last = null;
    this.size = 0;
  }

  push(item) {
    const link = { item, next: null };
    if (this.size === 0) this.first = link;
    else this.last.next = link;
    this.last = link;
    this.size++;
  }

  pop() {
    const link = this.first;
    this.first = link.next;
    this.size--;
    return link.item;
  }
}

class Scheduler {
  constructor() {
    this.urgent = new Queue();
    this.normal = new Queue();
    this.turns = 0;
  }

  send(task, job) {
    task.inbox.push(job);
    if (task.inbox.size === 1) this.wake(task);
  }

  wake(task) {
    const queue = task.isUrgent() ? this.urgent : this.normal;
    queue.push(task);
  }

  run() {
    while (this.urgent.size + this.normal.size > 0) {
      const task = this.urgent.size > 0 ? this.urgent.pop() : this.normal.pop();
      const job = task.inbox.pop();
      if (task.inbox.size > 0) this.wake(task);
      this.turns++;
      task.handle(job, this);
    }
  }
}

class Task {
  constructor() {
    this.inbox = new Queue();
  }

  isUrgent() {
    return this.inbox.size > 4;
  }
}

class Source extends Task {
  constructor(target) {
    super();
    this.target = target;
  }

  handle(job, scheduler) {
    scheduler.send(this.target, { value: random(1000), steps: random(3) });
    if (job.steps > 1) {
      job.steps--;
      scheduler.send(this, job);
    }
  }
}

class Router extends Task {
  constructor(targets) {
    super();
    this.targets = targets;
  }

  handle(job, scheduler) {
    scheduler.send(this.targets[job.value % this.targets.length], job);
  }
}

class Worker extends Task {
  constructor(target, factor) {
    super();
    this.target = target;
    this.factor = factor;
  }

  handle(job, scheduler) {
    job.value = (job.value * this.factor + 1) % 10007;
    job.steps--;
    scheduler.send(job.steps > 0 ? this : this.target, job);
  }
}

class Sink extends Task {
  constructor() {
    super();
    this.digest = 0;
  }

  isUrgent() {
    return true;
  }

  handle(job, scheduler) {
    this.digest = (this.digest * 31 + job.value) % 1000003;
  }
}

module.exports = function () {
  seed = 1;
  const scheduler = new Scheduler();
  const sink = new Sink();
  for (let pipeline = 0; pipeline < 10; pipeline++) {
    const workers = [];
    for (let factor = 2; factor <= 5; factor++) workers.push(new Worker(sink, factor));
    const router = new Router(workers);
    for (let source = 0; source < 3; source++) {
      scheduler.send(new Source(router), { value: 0, steps: 4000 });
    }
  }
  scheduler.run();
  return sink.digest + scheduler.turns;
};
