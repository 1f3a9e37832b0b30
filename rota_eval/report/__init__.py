"""`rota report`: statistics, tables, figures, filmstrips, and the page that holds them."""
