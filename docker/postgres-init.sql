-- Makes sitesift's role and database in a new server. Run it in psql as a superuser, with DATABASE_PASSWORD set.
\set ON_ERROR_STOP on
\set password `printenv DATABASE_PASSWORD`

-- CREATEROLE is for `sitesift db add-analyst`.
CREATE ROLE sitesift LOGIN CREATEROLE PASSWORD :'password';
CREATE DATABASE sitesift OWNER sitesift;
REVOKE ALL ON DATABASE sitesift, postgres, template1 FROM PUBLIC;

\connect sitesift
ALTER SCHEMA public OWNER TO sitesift;
REVOKE CREATE ON SCHEMA public FROM PUBLIC;

-- By default any role can fill the disk with large objects, or take the locks that the workers wait for.
SELECT format('REVOKE EXECUTE ON FUNCTION %1$s FROM PUBLIC; GRANT EXECUTE ON FUNCTION %1$s TO sitesift', oid::regprocedure)
FROM pg_proc WHERE proname ~ '^(lo_creat|lo_from_bytea|pg_(try_)?advisory)' \gexec
