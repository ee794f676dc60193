collided_test(tree collided_tree)
