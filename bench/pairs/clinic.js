// Simulates patients who queue at a clinic's desks, as timed callbacks in a priority queue.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

// The agenda is a skew heap. Events of the same time run in the order they were planned.
function merge(first, second) {
  if (first === null) return second;
  if (second === null) return first;
  if (second.time < first.time || (second.time === first.time && second.id < first.id)) {
    const earlier = second;
    second = first;
    first = earlier;
  }
  const merged = merge(first.right, second);
  first.right = first.left;
  first.left = merged;
  return first;
}

class Simulation {
  constructor() {
    this.now = 0;
    this.planned = 0;
    this.agenda = null;
  }

  after(delay, action) {
    this.planned++;
    const event = { time: this.now + delay, id: this.planned, action, left: null, right: null };
    this.agenda = merge(this.agenda, event);
  }

  run() {
    while (this.agenda !== null) {
      const event = this.agenda;
      this.agenda = merge(event.left, event.right);
      this.now = event.time;
      event.action();
    }
  }
}

class Desk {
  constructor(simulation, staff, pace) {
    this.simulation = simulation;
    this.free = staff;
    this.pace = pace;
    this.line = [];
  }

  visit(patient, onDone) {
    this.line.push({ patient, since: this.simulation.now, onDone });
    this.callNext();
  }

  callNext() {
    if (this.free === 0 || this.line.length === 0) return;
    const ticket = this.line.shift();
    ticket.patient.waited += this.simulation.now - ticket.since;
    this.free--;
    this.simulation.after(random(this.pace) + 1, () => {
      this.free++;
      this.callNext();
      ticket.onDone();
    });
  }
}

module.exports = function () {
  seed = 1;
  const simulation = new Simulation();
  const desks = [];
  for (let index = 1; index <= 12; index++) desks.push(new Desk(simulation, 4, 80 + index * 5));
  let expected = 35000;
  let checksum = 0;
  function proceed(patient) {
    if (patient.visits === 0) {
      checksum += patient.waited;
      return;
    }
    patient.visits--;
    desks[random(desks.length)].visit(patient, () => proceed(patient));
  }
  function arrive() {
    proceed({ visits: random(5) + 1, waited: 0 });
    expected--;
    if (expected > 0) simulation.after(random(10) + 1, arrive);
  }
  simulation.after(0, arrive);
  simulation.run();
  return checksum + simulation.now;
};
