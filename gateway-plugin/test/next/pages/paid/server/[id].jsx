export const getServerSideProps = ({ params }) => ({ props: { text: `PAID-${params.id}` } });
export default ({ text }) => <p>{text}</p>;
