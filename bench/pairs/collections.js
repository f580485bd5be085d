// Reports on orders through a list class whose methods take closures that capture locals.

"use strict";

let seed = 1;

function random(limit) {
  seed = (seed * 1021 + 12345) % 1048573;
  return seed % limit;
}

class List {
  constructor() {
    this.items = [];
  }

  add(item) {
    this.items.push(item);
  }

  each(visit) {
    const items = this.items;
    for (let index = 0; index < items.length; index++) visit(items[index]);
  }

  map(convert) {
    const items = this.items;
    const result = new List();
    for (let index = 0; index < items.length; index++) result.add(convert(items[index]));
    return result;
  }

  filter(accepts) {
    const items = this.items;
    const result = new List();
    for (let index = 0; index < items.length; index++) {
      const item = items[index];
      if (accepts(item)) result.add(item);
    }
    return result;
  }

  reduce(total, combine) {
    const items = this.items;
    for (let index = 0; index < items.length; index++) total = combine(total, items[index]);
    return total;
  }

  any(accepts) {
    const items = this.items;
    for (let index = 0; index < items.length; index++) {
      if (accepts(items[index])) return true;
    }
    return false;
  }
}

function makeOrders(count) {
  const orders = new List();
  for (let index = 0; index < count; index++) {
    const lines = new List();
    for (let left = random(6); left >= 0; left--) {
      lines.add({ product: random(40), price: random(200) + 1, quantity: random(5) + 1 });
    }
    orders.add({ region: random(4), lines });
  }
  return orders;
}

function report(orders, region, product, discount) {
  const invoices = orders
    .filter((order) => order.region !== region)
    .map((order) => {
      const total = order.lines.reduce(
        0,
        (sum, line) => sum + line.quantity * Math.max(line.price - discount, 1),
      );
      return { order, total };
    });
  let largest = 0;
  let units = 0;
  invoices.each((invoice) => {
    largest = Math.max(largest, invoice.total);
    invoice.order.lines.each((line) => {
      units += line.quantity;
    });
  });
  const revenue = invoices
    .filter((invoice) => invoice.order.lines.any((line) => line.product === product))
    .reduce(0, (sum, invoice) => sum + invoice.total);
  return largest + units + revenue;
}

module.exports = function () {
  seed = 1;
  const orders = makeOrders(1000);
  let checksum = 0;
  for (let day = 1; day <= 300; day++) checksum += report(orders, day % 4, day % 40, day % 15);
  return checksum;
};
