-- Fills, indexes, joins and sorts tables in memory. The size is the parameter @size.
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, amount INTEGER, note TEXT);
WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < @size)
INSERT INTO orders
SELECT n, printf('customer-%d', n * 7919 % 5003), n * 31 % 1000, replace(hex(n * n), '3', 'three ') FROM counter;
CREATE INDEX by_customer ON orders(customer, amount);
UPDATE orders SET note = upper(note) || lower(customer) WHERE amount % 3 = 0;
SELECT sum(length(notes))
FROM (SELECT group_concat(json_object('note', note, 'amount', amount)) AS notes FROM orders GROUP BY customer);
SELECT count(DISTINCT substr(note, 1, 40)) FROM orders;
SELECT sum((SELECT count(DISTINCT amount) FROM orders AS other WHERE other.customer = orders.customer))
FROM orders WHERE id % 20 = 0;
