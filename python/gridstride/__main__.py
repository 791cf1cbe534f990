from ._native import main

main()
