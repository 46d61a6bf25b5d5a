-- Share of subscriptions cancelled in each month
SELECT date_trunc('month', cancelled_at) AS month, count(*)::float / (SELECT count(*) FROM subscriptions) AS share
FROM subscriptions
WHERE cancelled_at IS NOT NULL
GROUP BY 1;
