from mavevo.cli import main

raise SystemExit(main())
