import numpy as np

import tmbpy


def test_containers_behave_as_numpys_do(template):
    model = template("""
        DATA_VECTOR(v); DATA_MATRIX(m);
        vector<Type> reversed = v, tail = v, squares = pow(v, 2) + pow(v - v, 3), shifted = pow(v + 1, 0.5), zeros(3);
        reversed = reversed.reverse();
        tail = tail.tail(2);
        matrix<Type> transposed = m;
        transposed = transposed.transpose();
        vector<matrix<Type>> list(2);
        list(1) = m * transposed;
        matrix<Type> product = list(1);
        vector<Type> row = m.row(1), flat = m.vec(), applied = m * (v + v);
        Type range = max(v) - min(v);
        REPORT(reversed); REPORT(tail); REPORT(squares); REPORT(shifted); REPORT(zeros); REPORT(transposed);
        REPORT(product); REPORT(row); REPORT(flat); REPORT(applied); REPORT(range);
        return 0;
    """)
    v, m = np.array([3.0, 8, 0]), np.arange(6.0).reshape(2, 3)
    expected = {"reversed": v[::-1], "tail": v[1:], "squares": v**2, "shifted": [2, 3, 1], "zeros": 0 * v}
    expected |= {"transposed": m.T, "product": m @ m.T, "row": m[1], "flat": m.ravel("F"), "applied": 2 * m @ v}
    np.testing.assert_equal(tmbpy.Objective(model, {"v": v, "m": m}).report(), expected | {"range": 8})


def test_the_largest_element_follows_the_parameters(template):
    objective = tmbpy.Objective(template("PARAMETER_VECTOR(v, 3); return 2 * max(v) + v.minCoeff();"), {})
    assert [list(objective.gr(v)) for v in ([1, 2, 3], [5, 9, 7])] == [[1, 0, 2], [1, 2, 0]]
