// Sprays particles that bounce off balls and a floor, with small immutable vector objects.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

class Vector {
  constructor(x, y, z) {
    this.x = x;
    this.y = y;
    this.z = z;
  }

  plus(other) {
    return new Vector(this.x + other.x, this.y + other.y, this.z + other.z);
  }

  minus(other) {
    return new Vector(this.x - other.x, this.y - other.y, this.z - other.z);
  }

  times(factor) {
    return new Vector(this.x * factor, this.y * factor, this.z * factor);
  }

  dot(other) {
    return this.x * other.x + this.y * other.y + this.z * other.z;
  }

  length() {
    return Math.sqrt(this.dot(this));
  }
}

const GRAVITY = new Vector(0, -9.8, 0);
const UP = new Vector(0, 1, 0);

function scatter(size) {
  return new Vector(random(201) - 100, random(101), random(201) - 100).times(size / 100);
}

class Particle {
  constructor() {
    this.position = scatter(0.5).plus(UP.times(6));
    this.velocity = scatter(3);
    this.life = random(150) + 50;
  }

  bounce(normal, depth) {
    this.position = this.position.plus(normal.times(depth));
    const approach = this.velocity.dot(normal);
    if (approach < 0) this.velocity = this.velocity.minus(normal.times(approach * 1.7));
  }

  step(balls, interval) {
    const drag = this.velocity.times(this.velocity.length() * 0.02);
    this.velocity = this.velocity.plus(GRAVITY.minus(drag).times(interval));
    this.position = this.position.plus(this.velocity.times(interval));
    for (let index = 0; index < balls.length; index++) {
      const ball = balls[index];
      const offset = this.position.minus(ball.center);
      if (offset.dot(offset) < ball.radius * ball.radius) {
        const distance = offset.length();
        this.bounce(offset.times(1 / distance), ball.radius - distance);
      }
    }
    if (this.position.y < 0) this.bounce(UP, -this.position.y);
    this.life--;
  }
}

module.exports = function () {
  seed = 1;
  const balls = [];
  const particles = [];
  let checksum = 0;
  for (let index = 1; index <= 5; index++) {
    balls.push({ center: scatter(3), radius: 0.7 + index / 8 });
  }
  for (let index = 0; index < 1000; index++) particles.push(new Particle());
  for (let frame = 0; frame < 250; frame++) {
    for (let index = 0; index < particles.length; index++) {
      const particle = particles[index];
      particle.step(balls, 0.02);
      if (particle.life === 0) {
        checksum += particle.position.length();
        particles[index] = new Particle();
      }
    }
  }
  return checksum;
};
