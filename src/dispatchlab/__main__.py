from dispatchlab.cli import main

main()
