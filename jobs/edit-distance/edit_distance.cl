// Levenshtein distances between all prefixes of `a` and `b`, in a table of m + 1 rows and n + 1 columns.
// The cells of an anti-diagonal need only the two anti-diagonals before it, so one launch fills one.
kernel void fill_diagonal(global const uchar *a, global const uchar *b, global int *table,
                          int m, int n, int diagonal)
{
    int row = get_global_id(0), col = diagonal - row;
    if (row > m || col < 0 || col > n)
        return;

    int width = n + 1, cell = row * width + col;
    if (row == 0 || col == 0) {
        table[cell] = diagonal;
        return;
    }
    int replaced = table[cell - width - 1] + (a[row - 1] != b[col - 1]);
    table[cell] = min(replaced, min(table[cell - width], table[cell - 1]) + 1);
}
